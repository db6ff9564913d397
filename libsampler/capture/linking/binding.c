#include "capture/linking/binding.h"

#include "arch/abi.h"
#include "arch/cpu.h"
#include "capture/linking/elf_object.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define LIBC_SONAME "libc.so.6"
#define OWN_SONAME "libsampler.so.1"

#pragma weak _dl_find_object
#pragma weak _r_debug
extern struct r_debug *_dl_debug_addr __attribute__((weak)); /* musl's way to the same */

extern struct real_function __start_sprof_real[] __attribute__((visibility("hidden")));
extern struct real_function __stop_sprof_real[] __attribute__((visibility("hidden")));

/* The loader's list is in the order of its search, at least as far as libc. */
static const struct link_map *first_map, *own_map, *libc_map;
static struct elf_object self, libc;
static bool is_before_libc;

static const struct link_map *find_own_map(void)
{
    struct dl_find_object found;
    if (_dl_find_object && _dl_find_object(&self, &found) == 0)
        return found.dlfo_link_map;
    const struct r_debug *loader = &_dl_debug_addr ? _dl_debug_addr : &_r_debug;
    const struct link_map *map = loader ? loader->r_map : NULL;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    return map;
}

static void find_libc(void)
{
    for (first_map = own_map; first_map->l_prev;)
        first_map = first_map->l_prev;
    for (const struct link_map *map = first_map; map && !libc_map; map = map->l_next) {
        const struct elf_object object = elf_object_of(map);
        is_before_libc |= map == own_map;
        if (elf_names(&object, DT_SONAME, LIBC_SONAME)) {
            libc_map = map;
            libc = object;
        }
    }
}

void *libc_symbol(const char *name)
{
    return elf_address(&libc, elf_find(&libc, name, NULL));
}

/* The first definition from `map` on, which `object` is set to hold. */
static const Elf64_Sym *search_from(const struct link_map *map, const char *name,
                                    const char *version, struct elf_object *object)
{
    const Elf64_Sym *symbol = NULL;
    for (; map && !symbol; map = map->l_next) {
        *object = elf_object_of(map);
        symbol = elf_find(object, name, version);
    }
    return symbol;
}

static void *address_from(const struct link_map *map, const char *name, const char *version)
{
    struct elf_object object;
    return elf_address(&object, search_from(map, name, version, &object));
}

void *programs_symbol(const char *name)
{
    return address_from(first_map, name, NULL);
}

void *wrapper_just_before(const char *name, const void *function)
{
    bool is_next =
        function == libc_symbol(name) && function == address_from(own_map->l_next, name, NULL);
    return is_next ? elf_address(&self, elf_find(&self, name, NULL)) : NULL;
}

/* Relocated data is often read-only by now. The kernel says so if it is asked to write there. */
static void overwrite(uintptr_t *place, uintptr_t value)
{
    long page = (long)place & -(long)PAGE_BYTES;
    bool is_protected =
        raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)place, sizeof *place, 0, 0) == -EFAULT;
    if (is_protected &&
        raw_syscall(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE, 0, 0, 0) != 0)
        return;
    *place = value;
    if (is_protected)
        raw_syscall(SYS_mprotect, page, PAGE_BYTES, PROT_READ, 0, 0, 0);
}

/* The wrappers that are being withdrawn: a bit for each of our symbols. */
enum { MOST_OWN_SYMBOLS = 1024 };
static uint64_t unwanted[MOST_OWN_SYMBOLS / 64];

static bool is_unwanted(const Elf64_Sym *own)
{
    size_t index = own ? (size_t)(own - self.symbols) : MOST_OWN_SYMBOLS;
    return index < MOST_OWN_SYMBOLS && unwanted[index / 64] >> index % 64 & 1;
}

/* The loader has copied the start of a wrapper in place of a variable's first value. */
static void copy_again(const struct elf_relocation *relocation)
{
    struct elf_object object;
    const Elf64_Sym *symbol = search_from(own_map->l_next, relocation->name, NULL, &object);
    const char *value = elf_address(&object, symbol);
    for (size_t i = 0; symbol && i < symbol->st_size && i < relocation->symbol->st_size; i++) {
        uintptr_t address = (uintptr_t)relocation->place + i, offset = address % sizeof address;
        uintptr_t *place = (uintptr_t *)(address - offset), word = *place;
        ((char *)&word)[offset] = value[i];
        if (word != *place)
            overwrite(place, word);
    }
}

static void bind_past_us(const struct elf_relocation *relocation, const void *unused)
{
    (void)unused;
    const char *name = relocation->name;
    if (!*name || !is_unwanted(elf_find(&self, name, NULL)))
        return;
    if (relocation->type == RELOCATION_COPY) {
        copy_again(relocation);
        return;
    }
    static const char *const versions[] = {NULL, OLDEST_LIBC_VERSION};
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        uintptr_t ours = (uintptr_t)elf_address(&self, elf_find(&self, name, versions[i]));
        if (ours && *relocation->place == ours + relocation->addend)
            overwrite(relocation->place,
                      (uintptr_t)address_from(own_map->l_next, name, versions[i]) +
                          relocation->addend);
    }
}

/* Corrects what the loader has bound so far, and hides the wrappers from its later searches. */
static void withdraw_unwanted(void)
{
    for (const struct link_map *map = first_map; map; map = map->l_next) {
        const struct elf_object object = elf_object_of(map);
        if (map != own_map)
            elf_for_each_relocation(&object, bind_past_us, NULL);
    }
    for (uint32_t i = 0; i < MOST_OWN_SYMBOLS; i++)
        if (is_unwanted(&self.symbols[i]))
            overwrite(&self.symbols[i].st_value, 0);
}

/* A function that stands in for libc's, as a sanitizer's do, has to look libc's up. Anything else
 * merely has the same name. */
static bool is_stand_in(const struct elf_object *object, const Elf64_Sym *symbol)
{
    return elf_is_function(symbol) &&
           (elf_imports(object, "dlsym") || elf_imports(object, "dlvsym"));
}

/* Marks the wrappers that hide something of `object`'s, or with NULL, all. Returns whether any. */
static bool mark_unwanted(const struct elf_object *object)
{
    bool any = false;
    for (uint32_t i = 0, count = elf_symbol_count(&self); i < count && i < MOST_OWN_SYMBOLS; i++) {
        const char *name = self.strings + self.symbols[i].st_name;
        if (self.symbols[i].st_shndx == SHN_UNDEF || !elf_is_function(&self.symbols[i]) ||
            name_starts_with(name, "sprof_"))
            continue;
        const Elf64_Sym *hidden = object ? elf_find(object, name, NULL) : NULL;
        if (object && (!hidden || !elf_find(&libc, name, NULL) || is_stand_in(object, hidden)))
            continue;
        unwanted[i / 64] |= UINT64_C(1) << i % 64;
        any = true;
    }
    return any;
}

static void find_real_functions_in(const struct elf_object *object, bool stand_ins_only)
{
    for (struct real_function *real = __start_sprof_real; real < __stop_sprof_real; real++) {
        const Elf64_Sym *symbol =
            real->address ? NULL : elf_find(object, real->name, real->version);
        if (symbol && !(stand_ins_only && is_unwanted(elf_find(&self, real->name, NULL))))
            real->address = elf_address(object, symbol);
    }
}

/* Memory and locks must be the same for us as for libc and the program, or a sanitizer. */
static bool is_shared_with_program(const char *name)
{
    static const char *const allocator[] = {"malloc", "calloc", "realloc", "free"};
    for (size_t i = 0; i < sizeof allocator / sizeof *allocator; i++)
        if (names_are_equal(name, allocator[i]))
            return true;
    return name_starts_with(name, "pthread_");
}

static void bind_import(const struct elf_relocation *relocation, const void *unused)
{
    (void)unused;
    if (relocation->type != RELOCATION_PLT && relocation->type != RELOCATION_GOT)
        return;
    const Elf64_Sym *own = relocation->symbol, *libcs = elf_find(&libc, relocation->name, NULL);
    bool is_defined = own->st_shndx != SHN_UNDEF && own->st_value;
    /* The program may hold the one true copy of a variable. */
    if ((libcs && !elf_is_function(libcs)) || (is_defined && !elf_is_function(own)))
        return;
    if (is_defined && (is_before_libc || !libcs))
        *relocation->place = (uintptr_t)elf_address(&self, own);
    else if (is_shared_with_program(relocation->name))
        *relocation->place = (uintptr_t)programs_symbol(relocation->name);
    else if (libcs)
        *relocation->place = (uintptr_t)elf_address(&libc, libcs);
}

static void bind_under_glibc(void)
{
    bool any_unwanted = false;
    for (const struct link_map *map = own_map->l_next; is_before_libc && map != libc_map;
         map = map->l_next) {
        const struct elf_object object = elf_object_of(map);
        any_unwanted |= mark_unwanted(&object);
        find_real_functions_in(&object, true);
    }
    find_real_functions_in(&libc, false);
    if (any_unwanted)
        withdraw_unwanted();
    elf_for_each_relocation(&self, bind_import, NULL);
}

/* The real functions are still needed, for a wrapper that is running just now. */
static void withdraw_all(void)
{
    for (const struct link_map *map = own_map->l_next; map; map = map->l_next) {
        const struct elf_object object = elf_object_of(map);
        find_real_functions_in(&object, false);
    }
    mark_unwanted(NULL);
    withdraw_unwanted();
}

bool bind_symbols(void)
{
    static bool done, usable;
    if (done)
        return usable;
    done = true;
    if (!(own_map = find_own_map()))
        return false;
    self = elf_object_of(own_map);
    find_libc();
    usable = libc_map && elf_find(&libc, "_dl_find_object", NULL);
    if (usable)
        bind_under_glibc();
    else
        withdraw_all();
    return usable;
}

const char *own_library_name(void)
{
    return own_map->l_name;
}

bool is_linked_with_us(void *address)
{
    struct dl_find_object found;
    if (!_dl_find_object || _dl_find_object(address, &found) != 0)
        return false;
    const struct elf_object object = elf_object_of(found.dlfo_link_map);
    return elf_names(&object, DT_NEEDED, OWN_SONAME);
}
