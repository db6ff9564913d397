/* See arch/common/calls.h. A call that fails loses its number. */
#pragma once

#include "arch/common/calls.h"
#include "arch/x86_64/frames.h"

#include <sys/syscall.h>

/* Its functions look at so many bytes before an instruction and from it on, if given them. */
enum { CALL_BYTES_BEFORE = 1024, CALL_BYTES_AFTER = 16 };
enum { CALL_INSTRUCTION_BYTES = 2 };

/* What the code before a system call's instruction says of the call's number. */
struct call_site {
    enum {
        NUMBER_UNKNOWN,
        NUMBER_CONSTANT,
        NUMBER_IN_REGISTER, /* one that the call leaves alone */
        NUMBER_IN_FRAME,    /* at an offset from FRAME_FP */
        NUMBER_ON_STACK,    /* at an offset from FRAME_SP */
        NUMBER_WITH_CALLER, /* it was the second argument of glibc's stub for cancellable calls */
    } source;
    int32_t value; /* the constant, the register or the offset */
    /* Compilers let calls share an instruction, so that holds only if nothing jumps past the
     * loading of the number. A bit n stands for an instruction after it, n bytes back. */
    uint64_t entries;

    /* These are guesses. */
    long likely_number; /* the constant, or the last one put into the register; or UNKNOWN_CALL */
    bool among_data;    /* the bytes before it are more like a table than code */
};

enum { CONTEXT_CODE_BYTES = 0, RESTORER_IS_LIBCS = true };

/* Calls that newer CPUs do not have. */
enum {
    OLD_EPOLL_WAIT = SYS_epoll_wait,
    OLD_FORK = SYS_fork,
    OLD_OPEN = SYS_open,
    OLD_PAUSE = SYS_pause,
    OLD_POLL = SYS_poll,
    OLD_SELECT = SYS_select,
};
