/* A target whose code, unwind tables and stack are arrays. Function n takes the
 * MADE_UP_FUNCTION_BYTES from MADE_UP_CODE + n times that; its code is traps, round one call. */
#pragma once

#include "unwind/unwind.h"

#include <glib.h>

enum {
    MADE_UP_BIAS = 0x400000,
    MADE_UP_CODE = MADE_UP_BIAS + 0x1000,
    MADE_UP_FUNCTION_BYTES = 64,
    MADE_UP_RETURN_OFFSET = 32, /* where its call returns to */
    MADE_UP_TABLES = 0x10000000,
    MADE_UP_STACK = 0x7f000000,
    MADE_UP_MODULE = 7,
    MADE_UP_GAP_MODULE = 9,
};

struct made_up_process {
    struct target target;
    struct code_object object;
    GByteArray *code, *entries, *tables;
    GArray *index; /* of int32_t */
    GArray *stack; /* of uint64_t, from the innermost */
    unsigned decodes;
    bool refuses_decoding;
};

void made_up_init(struct made_up_process *process);
void made_up_deinit(struct made_up_process *process);

/* Adds a function, and returns its address. `cfi` changes the row in which the return address is on
 * top of the stack; with NULL the function has no table. */
uint64_t made_up_function(struct made_up_process *process, const uint8_t *cfi, size_t size);

/* Appends a word at the stack's outer end. */
void made_up_word(struct made_up_process *process, uint64_t word);

/* Makes `target` ready, after any change. The fingerprint covers the code and the tables. */
void made_up_finish(struct made_up_process *process);
