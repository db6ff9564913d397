/* System calls on the CPU that this is built for. */
#pragma once

#if defined(__x86_64__)
#include "arch/x86_64/calls.h"
#elif defined(__aarch64__)
#include "arch/aarch64/calls.h"
#else
#error "sprof does not support this CPU"
#endif
