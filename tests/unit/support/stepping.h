/* Runs code one instruction at a time, walks its stack at each, and compares the callers with
 * those that the calls and returns themselves have shown. */
#pragma once

#include "unwind/unwind.h"

struct stepping_result {
    uint64_t walks;
    uint64_t whole; /* had every caller */
    uint64_t wrong; /* had a caller that was none, or claimed to be whole and was not */
};

struct stepping_result step_through(struct walker *walker, bool hide_tables, void (*work)(void));
