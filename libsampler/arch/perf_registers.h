/* The user registers in a sample of perf_event_open. Each CPU defines PERF_REGISTER_MASK, which
 * asks for REGISTER_COUNT of them, and registers_from_perf. */
#pragma once

#if defined(__x86_64__)
#include "arch/x86_64/perf_registers.h"
#elif defined(__aarch64__)
#include "arch/aarch64/perf_registers.h"
#else
#error "sprof does not support this CPU"
#endif
