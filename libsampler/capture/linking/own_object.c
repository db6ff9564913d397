#include "capture/linking/own_object.h"

#include "arch/abi.h"
#include "arch/cpu.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#pragma weak _dl_find_object
#pragma weak _r_debug
extern struct r_debug *_dl_debug_addr __attribute__((weak)); /* musl's way to the same */

struct own_object own_object;

static const struct link_map *find_own_map(void)
{
    struct dl_find_object found;
    if (_dl_find_object && _dl_find_object(&own_object, &found) == 0)
        return found.dlfo_link_map;
    const struct r_debug *loader = &_dl_debug_addr ? _dl_debug_addr : &_r_debug;
    const struct link_map *map = loader ? loader->r_map : NULL;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    return map;
}

bool own_object_find(void)
{
    if (!(own_object.map = find_own_map()))
        return false;
    own_object.elf = elf_object_of(own_object.map);
    for (own_object.first_map = own_object.map; own_object.first_map->l_prev;)
        own_object.first_map = own_object.first_map->l_prev;
    return true;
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

void *address_from(const struct link_map *map, const char *name, const char *version)
{
    struct elf_object object;
    return elf_address(&object, search_from(map, name, version, &object));
}

/* Relocated data is often read-only by now. The kernel says so if it is asked to write there. */
static void overwrite(uintptr_t *place, uintptr_t value)
{
    long size = (long)page_size(), page = (long)place & -size;
    bool is_protected =
        raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)place, sizeof *place, 0, 0) == -EFAULT;
    if (is_protected && raw_syscall(SYS_mprotect, page, size, PROT_READ | PROT_WRITE, 0, 0, 0) != 0)
        return;
    *place = value;
    if (is_protected)
        raw_syscall(SYS_mprotect, page, size, PROT_READ, 0, 0, 0);
}

/* The wrappers that are being withdrawn: a bit for each of our symbols. */
enum { MOST_OWN_SYMBOLS = 1024 };
static uint64_t unwanted[MOST_OWN_SYMBOLS / 64];

static size_t index_of(const Elf64_Sym *own)
{
    return own ? (size_t)(own - own_object.elf.symbols) : MOST_OWN_SYMBOLS;
}

void mark_for_withdrawal(const Elf64_Sym *own)
{
    size_t index = index_of(own);
    if (index < MOST_OWN_SYMBOLS)
        unwanted[index / 64] |= UINT64_C(1) << index % 64;
}

bool is_marked_for_withdrawal(const Elf64_Sym *own)
{
    size_t index = index_of(own);
    return index < MOST_OWN_SYMBOLS && unwanted[index / 64] >> index % 64 & 1;
}

/* The loader has copied the start of a wrapper in place of a variable's first value. */
static void copy_again(const struct elf_relocation *relocation)
{
    struct elf_object object;
    const Elf64_Sym *symbol = search_from(own_object.map->l_next, relocation->name, NULL, &object);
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
    if (!*name || !is_marked_for_withdrawal(elf_find(&own_object.elf, name, NULL)))
        return;
    if (relocation->type == RELOCATION_COPY) {
        copy_again(relocation);
        return;
    }
    static const char *const versions[] = {NULL, OLDEST_LIBC_VERSION};
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        uintptr_t ours =
            (uintptr_t)elf_address(&own_object.elf, elf_find(&own_object.elf, name, versions[i]));
        if (ours && *relocation->place == ours + relocation->addend)
            overwrite(relocation->place,
                      (uintptr_t)address_from(own_object.map->l_next, name, versions[i]) +
                          relocation->addend);
    }
}

void withdraw_marked(void)
{
    for (const struct link_map *map = own_object.first_map; map; map = map->l_next) {
        const struct elf_object object = elf_object_of(map);
        if (map != own_object.map)
            elf_for_each_relocation(&object, bind_past_us, NULL);
    }
    for (uint32_t i = 0; i < MOST_OWN_SYMBOLS; i++)
        if (is_marked_for_withdrawal(&own_object.elf.symbols[i]))
            overwrite(&own_object.elf.symbols[i].st_value, 0);
}
