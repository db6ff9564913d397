/* See arch/common/calls.h. A call that fails keeps its number, and loses its first argument. */
#pragma once

#include "arch/aarch64/frames.h"
#include "arch/common/calls.h"

enum { CALL_BYTES_BEFORE = 256, CALL_BYTES_AFTER = 16, CALL_INSTRUCTION_BYTES = 4 };

/* What the code before a system call's instruction says of its first argument. */
struct call_site {
    enum {
        LOST_UNKNOWN,
        LOST_CONSTANT,
        LOST_IN_REGISTER,      /* base + value */
        LOST_IN_HALF_REGISTER, /* the low half of base, with its sign */
        LOST_IN_FRAME,         /* the word at base + value */
    } source;
    uint8_t base;
    int32_t value;
    /* That holds only if nothing jumps past the loading of the argument. A bit n stands for an
     * instruction after it, n bytes back. */
    uint64_t entries;

    long likely_number; /* a guess, or UNKNOWN_CALL */
    bool among_data;    /* never, since data seldom has those four bytes */
};

/* Nothing in the registers shows a call, so context_call reads the code on each side of the pc. */
enum { CONTEXT_CODE_BYTES = 4 };
/* A handler returns into the vDSO, or to signal_frame_enter's copy of that. */
enum { RESTORER_IS_LIBCS = false };

/* These calls do not exist here, and nor do the numbers. */
enum { OLD_EPOLL_WAIT = 1 << 20, OLD_FORK, OLD_OPEN, OLD_PAUSE, OLD_POLL, OLD_SELECT };
