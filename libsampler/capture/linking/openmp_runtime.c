#include "capture/linking/openmp_runtime.h"

#include "arch/abi.h"
#include "capture/linking/elf_object.h"

#include <dlfcn.h>
#include <errno.h>

/* Where an object lies. One that is unloaded and replaced is most unlikely to agree in all three.
 */
struct placement {
    struct link_map *map;
    void *start, *end;
};

/* Entries are only ever added. Past the last, each call looks its function up anew. */
enum { MOST_BINDINGS = 128 };
static struct binding {
    const struct real_function *function; /* set last */
    struct placement caller, runtime;
    void *address;
} bindings[MOST_BINDINGS];
static uint32_t binding_count;

static struct placement placement_of(void *address)
{
    struct dl_find_object found;
    if (_dl_find_object(address, &found) != 0)
        return (struct placement){0};
    return (struct placement){found.dlfo_link_map, found.dlfo_map_start, found.dlfo_map_end};
}

static bool same_placement(struct placement a, struct placement b)
{
    return a.map == b.map && a.start == b.start && a.end == b.end;
}

struct definitions {
    const char *name, *other_name; /* the second may be NULL */
    void *address;                 /* of the first */
    int count, without_other;
};

static int count_definition(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct definitions *found = argument;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_DYNAMIC)
            continue;
        const struct elf_object object =
            elf_object_at(info->dlpi_addr, (const Elf64_Dyn *)(info->dlpi_addr + segment->p_vaddr));
        const Elf64_Sym *symbol = elf_find(&object, found->name, NULL);
        if (symbol && found->count++ == 0)
            found->address = elf_address(&object, symbol);
        if (symbol && found->other_name && !elf_find(&object, found->other_name, NULL))
            found->without_other++;
    }
    return 0;
}

/* dlsym is the last resort: it waits for any constructor that dlopen is running, and that may be
 * waiting for this thread. */
static struct definitions definitions_of(const char *name, const char *other_name)
{
    struct definitions found = {.name = name, .other_name = other_name};
    dl_iterate_phdr(count_definition, &found);
    return found;
}

struct search {
    const struct link_map *caller;
    const char *name;
    void **found;
};

/* The loader has shown its choice if it bound any other function that every candidate has, or one
 * of a private runtime. */
static void follow_other_import(const struct elf_relocation *relocation, const void *argument)
{
    const struct search *search = argument;
    const char *name = relocation->name;
    if (*search->found ||
        (relocation->type != RELOCATION_PLT && relocation->type != RELOCATION_GOT) ||
        !(name_starts_with(name, "omp_") || name_starts_with(name, "GOMP_") ||
          name_starts_with(name, "__kmpc_")))
        return;
    void *bound = (void *)*relocation->place;
    const struct link_map *map = placement_of(bound).map;
    if (!map || map == search->caller || map == placement_of(bindings).map ||
        (definitions_of(search->name, name).without_other && bound == dlsym(RTLD_NEXT, name)))
        return;
    const struct elf_object runtime = elf_object_of(map);
    *search->found = elf_address(&runtime, elf_find(&runtime, search->name, NULL));
}

static void *in_dependencies_of(const char *path, const char *name)
{
    void *handle = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *address = dlsym(handle, name);
    dlclose(handle);
    return address;
}

static void *look_up(const char *name, const struct link_map *caller)
{
    const struct definitions found = definitions_of(name, NULL);
    if (found.count == 1)
        return found.address;
    void *address = NULL;
    if (caller) {
        const struct elf_object object = elf_object_of(caller);
        elf_for_each_relocation(&object, follow_other_import,
                                &(struct search){caller, name, &address});
    }
    address = address ?: dlsym(RTLD_NEXT, name);
    /* A library that does not name its runtime has it from one that was loaded with it. */
    for (const struct link_map *map = caller; map && !address; map = map->l_prev)
        address = in_dependencies_of(map->l_name, name);
    dlerror();
    return address;
}

void *openmp_function_for(const struct real_function *function, void *caller)
{
    if (!bind_symbols())
        return function->address;
    const struct placement from = placement_of(caller);
    uint32_t count = __atomic_load_n(&binding_count, __ATOMIC_RELAXED);
    for (uint32_t i = count < MOST_BINDINGS ? count : MOST_BINDINGS; i-- > 0;) {
        const struct binding *known = &bindings[i];
        if (__atomic_load_n(&known->function, __ATOMIC_ACQUIRE) == function &&
            same_placement(known->caller, from) &&
            same_placement(known->runtime, placement_of(known->address)))
            return known->address;
    }
    int error = errno;
    void *address = look_up(function->name, from.map);
    errno = error;
    if (count < MOST_BINDINGS &&
        (count = __atomic_fetch_add(&binding_count, 1, __ATOMIC_RELAXED)) < MOST_BINDINGS) {
        bindings[count].caller = from;
        bindings[count].runtime = placement_of(address);
        bindings[count].address = address;
        __atomic_store_n(&bindings[count].function, function, __ATOMIC_RELEASE);
    }
    return address;
}
