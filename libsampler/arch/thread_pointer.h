/* The thread pointer on the CPU that this is built for. */
#pragma once

#if defined(__x86_64__)
#include "arch/x86_64/thread_pointer.h"
#elif defined(__aarch64__)
#include "arch/aarch64/thread_pointer.h"
#else
#error "sprof does not support this CPU"
#endif
