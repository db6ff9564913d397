/* The CPU's own counter of time, which costs far less to read than the kernel's clock. */
#pragma once

#if defined(__x86_64__)
#include "arch/x86_64/counter.h"
#elif defined(__aarch64__)
#include "arch/aarch64/counter.h"
#else
#error "sprof does not support this CPU"
#endif
