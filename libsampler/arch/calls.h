/* System calls on the CPU that this is built for. */
#pragma once

#include "arch/select.h"

#include CPU_HEADER(calls.h)
