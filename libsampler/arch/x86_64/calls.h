/* System calls, as machine code and a signal's context show them. Pure and signal-safe. */
#pragma once

#include "arch/x86_64/frames.h"

#include <stddef.h>

enum { UNKNOWN_CALL = -1 };

/* The functions below look at so many bytes before an instruction and from it on, if given them. */
enum { CALL_BYTES_BEFORE = 1024, CALL_BYTES_AFTER = 16 };
enum { CALL_INSTRUCTION_BYTES = 2 };

/* What the code before a system call's instruction says of the call's number. */
struct call_site {
    enum { NUMBER_UNKNOWN, NUMBER_CONSTANT, NUMBER_IN_REGISTER, NUMBER_IN_FRAME } source;
    int32_t
        value; /* the constant, a register that the call leaves alone, or an offset from FRAME_FP */
    /* Compilers let calls share an instruction, so that holds only if nothing jumps past the
     * loading of the number. A bit n stands for an instruction after it, n bytes back. */
    uint64_t entries;

    /* These are guesses. */
    long likely_number; /* the constant, or the last one put into the register; or UNKNOWN_CALL */
    bool among_data;    /* the bytes before it are more like a table than code */
};

/* The first offset from `from` on where the bytes of such an instruction lie, or `size`. */
size_t code_find_call(const uint8_t *code, size_t size, size_t from);

/* False if the bytes at that offset are only part of another instruction. */
bool call_site_read(const uint8_t *code, size_t size, size_t offset, struct call_site *site);

/* Whether a direct jump may go to an entry of the call that lies `distance` bytes after `code`.
 * Every byte is tried as the start of one. */
bool code_jumps_into_call(const uint8_t *code, size_t size, int64_t distance, uint64_t entries);

/* How a signal found the thread. */
enum call_stage {
    CALL_NONE,
    CALL_RETURNS,  /* a call has just ended by itself, or with part of its work done */
    CALL_FAILS,    /* with EINTR */
    CALL_RESTARTS, /* when the handler returns */
};

struct stopped_call {
    enum call_stage stage;
    uintptr_t instruction;
    long value; /* the number of one that restarts; else the result */
    long second_argument;
};

/* By the registers alone, so the instruction is still to be checked. */
struct stopped_call context_call(const ucontext_t *context);
void context_restart_call(ucontext_t *context, long number);
void context_fail_call(ucontext_t *context);

/* Whether the signal came as the kernel returned from a page fault. Some CPUs leave the same mark
 * in the middle of a string instruction; the second says if that may be so. `code` has 4 bytes. */
bool context_follows_fault(const ucontext_t *context);
bool code_repeats(const uint8_t *code);
bool context_repeats_near_new_page(const ucontext_t *context);

/* If the registers are those that a signal's handler starts with, the signal's number; else 0. */
int context_entered_signal(const ucontext_t *context);
/* For a handler that has not touched its stack yet. */
const ucontext_t *context_below(const ucontext_t *context);

/* Whether this starts code that a signal's handler makes the thread call, wherever it was, as Go
 * does to preempt. It needs CALL_BYTES_AFTER bytes. */
bool code_starts_injected_call(const uint8_t *code);
