/* For arithmetic on a program's own thread, outside a signal handler: it must neither trap nor
 * leave a mark in the flags that the program reads. */
#pragma once

#if defined(__x86_64__)
#include "arch/x86_64/float_state.h"
#elif defined(__aarch64__)
#include "arch/aarch64/float_state.h"
#else
#error "sprof does not support this CPU"
#endif
