#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Any address of a module, sampled or not. */
struct code_place {
    uint64_t address; /* in the ELF file; the caller sets it */
    bool by_symbol;   /* likewise: if a symbol covers it, that will do, which is far quicker */
    uint64_t function_address, function_size; /* by the symbol or the unwind table; 0 if unknown */
    uint32_t first_frame, frame_count;        /* as in a profile_location */
};
