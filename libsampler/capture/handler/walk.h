/* Walks a stack of this process. Signal-safe, on a roomy stack. Once the rules are cached, a walk
 * over the thread's own stack makes no system call. */
#pragma once

#include "arch/cpu.h"
#include "capture/handler/memory.h"
#include "record/stack_tree.h"

struct walk {
    /* The caller sets these. */
    struct memory memory;
    /* For sprof_bench: the walk ends at the frame that holds the stack address `floor`. The body's
     * entry takes that frame's place, since a tail call leaves the body none of its own. */
    uintptr_t floor, body;
    /* If not 0, the libc function that a wrapper has called. It stands for the wrapper's own code.
     */
    uintptr_t wrapped_function;
    /* Signals may be open, and the stack short: the walk ends with WALK_BUSY if the caches do not
     * suffice. Otherwise the caller has blocked all signals. */
    bool cached_only;

    enum walk_end end;
    uint32_t count;
    struct frame frames[UNWIND_MAX_FRAMES]; /* from the innermost; the sampler's are left out */
};

extern struct walker own_walker __attribute__((visibility("hidden")));

/* For the calling thread, at its first walk. */
void walk_find_stack_top(struct memory *memory, bool is_first_thread, uintptr_t stack_pointer);

/* Uses up `registers`. */
void walk_stack(struct walk *walk, struct registers *registers);
