/* System calls, as machine code and a signal's context show them. Pure and signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { UNKNOWN_CALL = -1 };

/* A call that fails has lost one value to its result: its number or its first argument, by the CPU.
 * Each CPU defines what the code before the call's instruction says of that value. */
struct call_site;
struct registers;

/* The first offset from `from` on where the bytes of such an instruction lie, or `size`. */
size_t code_find_call(const uint8_t *code, size_t size, size_t from);

/* False if the bytes at that offset are only part of another instruction. */
bool call_site_read(const uint8_t *code, size_t size, size_t offset, struct call_site *site);

/* The lost value, if the code shows it. The word at the slot, unless that is 0, must be readable.
 */
uintptr_t call_site_slot(const struct call_site *site, const struct registers *registers);
bool call_site_recover(const struct call_site *site, const struct registers *registers, long *lost);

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

/* The instruction is still to be checked. CONTEXT_CODE_BYTES on each side of the pc are read. */
struct stopped_call context_call(const ucontext_t *context);
uintptr_t context_pc(const ucontext_t *context);
/* For a call that has failed. `lost` is NULL if it is not known. */
long context_failed_number(const ucontext_t *context, const long *lost);
void context_restart_call(ucontext_t *context, long lost);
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
uintptr_t context_handler_return(const ucontext_t *context);

/* Whether this starts code that a signal's handler makes the thread call, wherever it was, as Go
 * does to preempt. It needs CALL_BYTES_AFTER bytes. */
bool code_starts_injected_call(const uint8_t *code);
