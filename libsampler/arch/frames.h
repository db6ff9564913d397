/* How the CPU that this is built for lays out and links its stack frames. */
#pragma once

#include "arch/cpu.h"

#if defined(__x86_64__)
#include "arch/x86_64/frames.h"
#elif defined(__aarch64__)
#include "arch/aarch64/frames.h"
#endif
