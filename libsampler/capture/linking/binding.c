#include "capture/linking/binding.h"

#include "arch/abi.h"
#include "capture/linking/own_object.h"

#include <dlfcn.h>

#define LIBC_SONAME "libc.so.6"
#define OWN_SONAME "libsampler.so.1"

#pragma weak _dl_find_object

extern struct real_function __start_sprof_real[] __attribute__((visibility("hidden")));
extern struct real_function __stop_sprof_real[] __attribute__((visibility("hidden")));

static const struct link_map *libc_map;
static struct elf_object libc;
static bool is_before_libc;

static void find_libc(void)
{
    for (const struct link_map *map = own_object.first_map; map && !libc_map; map = map->l_next) {
        const struct elf_object object = elf_object_of(map);
        is_before_libc |= map == own_object.map;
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

void *programs_symbol(const char *name)
{
    return address_from(own_object.first_map, name, NULL);
}

void *wrapper_just_before(const char *name, const void *function)
{
    bool is_next = function == libc_symbol(name) &&
                   function == address_from(own_object.map->l_next, name, NULL);
    return is_next ? elf_address(&own_object.elf, elf_find(&own_object.elf, name, NULL)) : NULL;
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
    for (uint32_t i = 0, count = elf_symbol_count(&own_object.elf); i < count; i++) {
        const char *name = own_object.elf.strings + own_object.elf.symbols[i].st_name;
        if (own_object.elf.symbols[i].st_shndx == SHN_UNDEF ||
            !elf_is_function(&own_object.elf.symbols[i]) || name_starts_with(name, "sprof_"))
            continue;
        const Elf64_Sym *hidden = object ? elf_find(object, name, NULL) : NULL;
        if (object && (!hidden || !elf_find(&libc, name, NULL) || is_stand_in(object, hidden)))
            continue;
        mark_for_withdrawal(&own_object.elf.symbols[i]);
        any = true;
    }
    return any;
}

static void find_real_functions_in(const struct elf_object *object, bool stand_ins_only)
{
    for (struct real_function *real = __start_sprof_real; real < __stop_sprof_real; real++) {
        const Elf64_Sym *symbol =
            real->address ? NULL : elf_find(object, real->name, real->version);
        if (symbol && !(stand_ins_only &&
                        is_marked_for_withdrawal(elf_find(&own_object.elf, real->name, NULL))))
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
        *relocation->place = (uintptr_t)elf_address(&own_object.elf, own);
    else if (is_shared_with_program(relocation->name))
        *relocation->place = (uintptr_t)programs_symbol(relocation->name);
    else if (libcs)
        *relocation->place = (uintptr_t)elf_address(&libc, libcs);
}

static void bind_under_glibc(void)
{
    bool any_unwanted = false;
    for (const struct link_map *map = own_object.map->l_next; is_before_libc && map != libc_map;
         map = map->l_next) {
        const struct elf_object object = elf_object_of(map);
        any_unwanted |= mark_unwanted(&object);
        find_real_functions_in(&object, true);
    }
    find_real_functions_in(&libc, false);
    if (any_unwanted)
        withdraw_marked();
    elf_for_each_relocation(&own_object.elf, bind_import, NULL);
}

/* The real functions are still needed, for a wrapper that is running just now. */
static void withdraw_all(void)
{
    for (const struct link_map *map = own_object.map->l_next; map; map = map->l_next) {
        const struct elf_object object = elf_object_of(map);
        find_real_functions_in(&object, false);
    }
    mark_unwanted(NULL);
    withdraw_marked();
}

bool bind_symbols(void)
{
    static bool done, usable;
    if (done)
        return usable;
    done = true;
    if (!own_object_find())
        return false;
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
    return own_object.map->l_name;
}

bool is_linked_with_us(void *address)
{
    struct dl_find_object found;
    if (!_dl_find_object || _dl_find_object(address, &found) != 0)
        return false;
    const struct elf_object object = elf_object_of(found.dlfo_link_map);
    return elf_names(&object, DT_NEEDED, OWN_SONAME);
}
