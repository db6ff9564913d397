/* Signal frames on the CPU that this is built for. */
#pragma once

#include "arch/common/signal_frame.h"
#include "arch/cpu.h"

#include <string.h>

/* Copies a frame that the kernel pushed at `old_top`, as if it had been pushed at `new_top`. */
static inline struct signal_frame signal_frame_move(struct signal_frame frame, uintptr_t old_top,
                                                    uintptr_t new_top)
{
    uintptr_t start = signal_frame_start(frame);
    uintptr_t distance = (new_top - old_top) & -(uintptr_t)SIGNAL_FRAME_ALIGNMENT;
    memcpy((void *)(start + distance), (const void *)start, old_top - start);
    struct signal_frame moved = {(siginfo_t *)((uintptr_t)frame.info + distance),
                                 (ucontext_t *)((uintptr_t)frame.context + distance)};
    signal_context_relocate(moved.context, distance);
    return moved;
}
