#include "capture/heap/stacks.h"

#include "arch/frames.h"

#include <sys/single_threaded.h>

enum { MOST_PAUSES = 2000, PAUSE_NS = 1000000 };

struct heap_walk *heap_walk_take(struct heap_walks *walks, const struct heap_thread *counter)
{
    if (__libc_single_threaded)
        return walks->all;
    /* Threads start from different ones, so that each tends to keep its own in its cache. */
    size_t first = heap_hash((uintptr_t)counter) >> 61;
    for (int pauses = 0; pauses < MOST_PAUSES; pauses++) {
        for (size_t i = 0; i < HEAP_WALKS; i++) {
            struct heap_walk *walk = &walks->all[(first + i) % HEAP_WALKS];
            if (!__atomic_exchange_n(&walk->in_use, true, __ATOMIC_ACQUIRE))
                return walk;
        }
        sleep_briefly(PAUSE_NS);
    }
    return NULL;
}

static void recall_stack(struct memory *memory, const struct heap_thread *counter,
                         uintptr_t stack_pointer)
{
    memory->stack_low = counter->stack_low;
    memory->stack_high = counter->stack_high;
    memory->stack_limit = counter->stack_limit;
    if (!memory->stack_high)
        walk_find_stack_top(memory, KERNEL(SYS_gettid) == sampler.pid, stack_pointer);
}

struct cold_walk {
    struct walk *walk;
    struct registers registers;
    struct membership openmp;
};

static void walk_cold(void *argument)
{
    struct cold_walk *cold = argument;
    cold->walk->cached_only = false;
    walk_stack(cold->walk, &cold->registers);
    walk_to_openers(cold->walk, cold->openmp);
}

void heap_walk_from(struct heap_walk *own, const struct registers *registers,
                    struct heap_thread *counter, const struct thread *thread, void *function)
{
    struct walk *walk = &own->walk;
    recall_stack(&walk->memory, counter, registers->value[FRAME_SP]);
    walk->floor = thread && thread->bench ? thread->walk.floor : 0;
    walk->body = thread && thread->bench ? thread->walk.body : 0;
    walk->wrapped_function = (uintptr_t)function;
    walk->cached_only = true;
    struct cold_walk attempt = {walk, *registers, thread ? thread->openmp : (struct membership){0}};
    if (!attempt.openmp.id)
        walk_stack(walk, &attempt.registers);
    own->was_cold = attempt.openmp.id || walk->end == WALK_BUSY;
    if (own->was_cold) {
        attempt.registers = *registers;
        signal_mask mask = change_signal_mask(SIG_BLOCK, ~sampler.never_held);
        call_on_stack(walk_cold, &attempt, own->stack + sizeof own->stack);
        change_signal_mask(SIG_SETMASK, mask);
    }
    counter->stack_low = walk->memory.stack_low;
    counter->stack_high = walk->memory.stack_high;
    counter->stack_limit = walk->memory.stack_limit;
}
