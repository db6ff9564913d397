#pragma once

#include "arch/aarch64/cpu.h"

#include <signal.h>

enum { FRAME_PC = PROGRAM_COUNTER, FRAME_SP = STACK_POINTER, FRAME_FP = X29, SAVED_FP = SAVED_X29 };
/* A call leaves its return address in a register, which is the first of callee_saved. */
enum { HAS_LINK_REGISTER = true, FRAME_RETURN = X30, CALL_PUSHES_BYTES = 0 };
enum { LONGEST_CALL = 4, INSTRUCTION_MAX_BYTES = 4, STACK_ALIGNMENT = 16, FUNCTION_ALIGNMENT = 4 };

/* libunwind's library for any address space, its names, and the room that one of its rows takes. */
#define LIBUNWIND_SONAME "libunwind-aarch64.so.8"
#define LIBUNWIND_SYMBOL(function) "_Uaarch64_" #function
enum { LIBUNWIND_ROW_BYTES = 928 };

/* The opcode of unwind tables that says where a return address is signed. */
enum { SIGNING_OPCODE = 0x2d };

/* No table describes a signal's frame. Its `struct registers` lie this far above its start. */
enum { SIGNAL_REGISTERS_OFFSET = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) };

/* Without its pointer authentication code. The hint is `xpaclri`, which older CPUs pass over. */
static inline uint64_t unsigned_address(uint64_t address)
{
    register uint64_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link));
    return link;
}

/* Ends a step to a caller, once callee_saved are restored. What is not known of it becomes 0. */
static inline void registers_return(struct registers *registers)
{
    registers->value[FRAME_PC] = unsigned_address(registers->value[X30]);
    registers->value[X30] = 0;
    for (int i = X23; i < X29; i++)
        registers->value[i] = 0;
}

/* These recognize a pattern at `code`. They read up to so many bytes before it, and from it on. */
enum { PATTERN_BYTES_BEFORE = 16, PATTERN_BYTES_AFTER = 8 };

enum { SYSTEM_CALL_WORD = 0xd4000001 };

/* What a signal's handler returns to. */
static inline bool code_returns_from_signal(const uint8_t *code)
{
    /* mov x8, SYS_rt_sigreturn; svc 0 */
    return instruction_word(code) == 0xd2801168 && instruction_word(code + 4) == SYSTEM_CALL_WORD;
}

/* What a thread's function returns to in musl's clone, which has no table. */
static inline bool code_ends_thread(const uint8_t *code)
{
    /* mov x8, SYS_exit; svc 0 */
    return instruction_word(code) == 0xd2800ba8 && instruction_word(code + 4) == SYSTEM_CALL_WORD;
}

/* For a jump through a register: what it leaves pushed if it is a tail call, or else -1. Those go
 * through x16 or x17, and a jump table's comes after the adding of its base. */
static inline int code_tail_call_pushes(const uint8_t *code)
{
    const uint32_t jump_through_x16 = 0xd61f0200, push_for_resolver = 0xa9bf7bf0;
    if ((instruction_word(code) & ~UINT32_C(0x20)) != jump_through_x16 ||
        instruction_word(code - 4) >> 24 == 0x8b)
        return -1;
    return instruction_word(code - 16) == push_for_resolver ? 16 : 0;
}

/* A frame record may lie anywhere in its frame, so a frame pointer proves nothing about the
 * caller's stack pointer, and no prologue is looked for. */
#define code_sets_frame_pointer(code) ((void)(code), false)
#define code_starts_prologue(code) ((void)(code), false)
#define code_is_between_frames(code) ((void)(code), false)
#define code_trampoline_frame_size(code) ((void)(code), 0U)
#define code_resumes_interpreter(code) ((void)(code), false)
