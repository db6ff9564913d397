#pragma once

#include "arch/x86_64/cpu.h"

enum { FRAME_PC = RIP, FRAME_SP = RSP, FRAME_FP = RBP, SAVED_FP = SAVED_RBP };

/* libunwind's library for any address space, its names, and the room that one of its rows takes. */
#define LIBUNWIND_SONAME "libunwind-x86_64.so.8"
#define LIBUNWIND_SYMBOL(function) "_Ux86_64_" #function
enum { LIBUNWIND_ROW_BYTES = 384 };
