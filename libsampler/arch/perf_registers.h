/* The user registers in a sample of perf_event_open. Each CPU defines PERF_REGISTER_MASK, which
 * asks for REGISTER_COUNT of them, and registers_from_perf. */
#pragma once

#include "arch/select.h"

#include CPU_HEADER(perf_registers.h)
