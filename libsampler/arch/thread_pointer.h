/* The thread pointer on the CPU that this is built for. */
#pragma once

#include "arch/select.h"

#include CPU_HEADER(thread_pointer.h)
