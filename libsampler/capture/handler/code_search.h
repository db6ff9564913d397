/* Searches all of an object's code for an instruction. Every byte is tried as the start of one, so
 * the answers err towards yes, as they do for an object that is too large to search. They are
 * remembered. Signal-safe; needs the thread's walk stack. */
#pragma once

#include "capture/handler/memory.h"

/* Whether a direct jump may go to `address` - n, for a bit n of `entries`. */
bool may_be_jumped_into(uintptr_t address, uint64_t entries, struct memory *memory);

/* Whether the executable has system calls of its own, which no wrapper would see. */
bool executable_may_call_kernel(struct memory *memory);
