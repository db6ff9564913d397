#include "capture/handler/openmp.h"

#include "capture/handler/objects.h"
#include "capture/handler/sampler.h"

#include <string.h>

/* They are never unmapped, since a worker looks at its region after that has ended. */
enum { MOST_REGIONS = 256, PAUSE_NS = 10000 };
static struct region regions[MOST_REGIONS];
static uint64_t last_id;

struct region *region_open(uintptr_t entry, struct membership outer)
{
    uint64_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    for (struct region *region = regions; region < regions + MOST_REGIONS; region++) {
        uint64_t free = 0;
        if (__atomic_load_n(&region->id, __ATOMIC_RELAXED) ||
            !__atomic_compare_exchange_n(&region->id, &free, id, false, __ATOMIC_ACQUIRE,
                                         __ATOMIC_RELAXED))
            continue;
        if (region->pid != sampler.pid)
            __atomic_store_n(&region->pins, 0, __ATOMIC_RELAXED);
        region->pid = sampler.pid;
        region->entry = entry;
        region->outer = outer;
        return region;
    }
    return NULL;
}

void region_close(struct region *region)
{
    const uint64_t closing = UINT64_MAX; /* neither free nor any member's */
    __atomic_store_n(&region->id, closing, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&region->pins, __ATOMIC_SEQ_CST) && region->pid == sampler.pid)
        sleep_briefly(PAUSE_NS);
    __atomic_store_n(&region->id, 0, __ATOMIC_RELEASE);
}

static void unpin(struct region *region)
{
    __atomic_fetch_sub(&region->pins, 1, __ATOMIC_RELEASE);
}

/* Keeps the opener from returning, unless it already has. */
static bool pin(struct membership membership)
{
    struct region *region = membership.region;
    if (!membership.id || __atomic_load_n(&region->id, __ATOMIC_RELAXED) != membership.id)
        return false;
    __atomic_fetch_add(&region->pins, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&region->id, __ATOMIC_SEQ_CST) == membership.id)
        return true;
    unpin(region);
    return false;
}

/* How many frames lie inside the worker's start-up code; 0 if it is not at work for the region. */
static uint32_t frames_at_work(const struct walk *walk, struct membership membership)
{
    struct code_object runtime;
    object_find(membership.region->entry, &runtime);
    uint32_t count = walk->count;
    while (count > 0 && walk->frames[count - 1].module != runtime.module)
        count--;
    bool works = membership.in_body;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t module = walk->frames[i].module;
        works |= module != runtime.module && module != lasting_objects[OBJECT_LIBC].module &&
                 module != lasting_objects[OBJECT_VDSO].module &&
                 module != lasting_objects[OBJECT_SAMPLER].module;
    }
    return works ? count : 0;
}

static bool append_opener(struct walk *walk, uint32_t kept, const struct region *region)
{
    const uint32_t own_count = walk->count;
    struct frame own_frames[own_count];
    memcpy(own_frames, walk->frames, sizeof own_frames);
    const struct memory own_memory = walk->memory;
    const uintptr_t own_wrapped = walk->wrapped_function;

    struct registers registers = region->registers;
    walk->memory = (struct memory){0};
    walk->wrapped_function = region->entry;
    walk_stack(walk, &registers);
    walk->memory = own_memory;
    walk->wrapped_function = own_wrapped;

    bool fits = kept + walk->count <= STACK_MAX_FRAMES;
    for (uint32_t i = fits ? walk->count : 0; i-- > 0;)
        walk->frames[kept + i] = walk->frames[i];
    memcpy(walk->frames, own_frames, (fits ? kept : own_count) * sizeof *own_frames);
    walk->count = fits ? kept + walk->count : own_count;
    walk->end = fits ? walk->end : WALK_COMPLETE;
    return fits;
}

void walk_to_openers(struct walk *walk, struct membership membership)
{
    while (walk->end == WALK_COMPLETE && !walk->floor && pin(membership)) {
        struct region *region = membership.region;
        uint32_t kept = frames_at_work(walk, membership);
        bool appended = kept && append_opener(walk, kept, region);
        membership = appended ? region->outer : (struct membership){0};
        unpin(region);
    }
}
