#include "capture/handler/held_locks.h"

#include "capture/handler/sampler.h"
#include "record/modules.h"

void walk_add_locks(struct walk *walk, const struct held_locks *locks)
{
    uint64_t marks[SAMPLE_MAX_LOCKS] = {locks->awaited};
    uint32_t count = locks->awaited != 0;
    for (uint32_t i = 0; i < locks->count && count < SAMPLE_MAX_LOCKS; i++) {
        /* A recursive lock is held once. */
        bool is_new = locks->held[i] != lock_mark_address(locks->awaited);
        for (uint32_t j = 0; j < i; j++)
            is_new &= locks->held[j] != locks->held[i];
        if (is_new)
            marks[count++] = lock_mark(locks->held[i], LOCK_HELD);
    }
    if (count == 0 || walk->count == 0 || walk->count + count > UNWIND_MAX_FRAMES)
        return;
    recording_ref module = writer_add_module(
        &sampler.writer, &(struct module_block){.kind = MODULE_LOCKS}, "", NULL, 0);
    if (!module)
        return;
    for (uint32_t i = walk->count; i-- > 0;)
        walk->frames[count + i] = walk->frames[i];
    for (uint32_t i = 0; i < count; i++)
        walk->frames[i] = (struct frame){.address = marks[i], .module = module};
    walk->count += count;
}
