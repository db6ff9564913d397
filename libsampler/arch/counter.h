/* The CPU's own counter of time, which costs far less to read than the kernel's clock. */
#pragma once

#include "arch/select.h"

#include CPU_HEADER(counter.h)
