#include "capture/allocators/wrapping.h"

#include "capture/linking/own_object.h"

extern struct next_function __start_sprof_next[] HIDDEN, __stop_sprof_next[] HIDDEN;

__thread struct heap_thread counter __attribute__((tls_model("initial-exec")));

/* A wrapper without a next function would hide that of a library which is loaded later, or make a
 * program believe in an allocator that it does not have. */
__attribute__((constructor)) void find_next_functions(void)
{
    static bool done;
    if (done)
        return;
    done = true;
    if (!own_object_find())
        return;
    bool any_missing = false;
    for (struct next_function *next = __start_sprof_next; next < __stop_sprof_next; next++) {
        next->address = address_from(own_object.map->l_next, next->name, NULL);
        if (!next->address)
            mark_for_withdrawal(elf_find(&own_object.elf, next->name, NULL));
        any_missing |= !next->address;
    }
    if (any_missing)
        withdraw_marked();
}

void *count_sample(void *block, size_t size, void *function)
{
    counter.granted += size + 1;
    counter.calls++;
    const struct heap_ops *ops = __atomic_load_n(&heap_link.ops, __ATOMIC_ACQUIRE);
    return ops ? ops->allocated(&counter, block, size, function) : block;
}

static struct heap_thread *this_thread(void)
{
    return &counter;
}

static void *real_malloc(void)
{
    find_next_functions();
    return address_from(own_object.map->l_next, "malloc", NULL);
}

static bool comes_first(void)
{
    find_next_functions();
    return address_from(own_object.first_map, "malloc", NULL) ==
           address_from(own_object.map, "malloc", NULL);
}

struct heap_link heap_link = {
    .this_thread = this_thread, .real_malloc = real_malloc, .comes_first = comes_first};
EXPORT extern struct heap_link HEAP_LINK __attribute__((alias("heap_link")));
