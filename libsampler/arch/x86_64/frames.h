#pragma once

#include "arch/x86_64/cpu.h"

enum { FRAME_PC = RIP, FRAME_SP = RSP, FRAME_FP = RBP, SAVED_FP = SAVED_RBP };
/* FRAME_RETURN is the column of unwind tables that has the return address. */
enum { HAS_LINK_REGISTER = false, FRAME_RETURN = RIP, CALL_PUSHES_BYTES = 8 };
enum {
    LONGEST_CALL = 7,
    INSTRUCTION_MAX_BYTES = 15,
    STACK_ALIGNMENT = 16,
    FUNCTION_ALIGNMENT = 16
};

/* libunwind's library for any address space, its names, and the room that one of its rows takes. */
#define LIBUNWIND_SONAME "libunwind-x86_64.so.8"
#define LIBUNWIND_SYMBOL(function) "_Ux86_64_" #function
enum { LIBUNWIND_ROW_BYTES = 384 };

/* Return addresses are not signed, and a table describes a signal's frame. */
enum { SIGNING_OPCODE = 0, SIGNAL_REGISTERS_OFFSET = 0 };
#define unsigned_address(address) (address)
#define registers_return(registers) ((void)(registers))
#define code_tail_call_pushes(code) ((void)(code), -1)

/* These recognize a pattern at `code`. They read up to so many bytes before it, and from it on. */
enum { PATTERN_BYTES_BEFORE = 16, PATTERN_BYTES_AFTER = 9 };

/* The instruction that points the frame pointer at its own saved copy. */
bool code_sets_frame_pointer(const uint8_t *code);
/* The start of the prologue of a function that keeps a frame pointer. */
bool code_starts_prologue(const uint8_t *code);
/* An instruction at which the return address is on top of the stack. */
bool code_is_between_frames(const uint8_t *code);
/* What a signal's handler returns to. */
bool code_returns_from_signal(const uint8_t *code);
/* In one of CPython's perf trampolines, the frame's size with its return address; else 0. */
unsigned code_trampoline_frame_size(const uint8_t *code);
/* What HotSpot's interpreter pushes as a return address, instead of making a call. */
bool code_resumes_interpreter(const uint8_t *code);
/* What a thread's function returns to in musl's clone, which has no table. */
bool code_ends_thread(const uint8_t *code);
