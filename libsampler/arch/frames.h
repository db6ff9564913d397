/* How the CPU that this is built for lays out and links its stack frames. */
#pragma once

#include "arch/cpu.h"
#include "arch/select.h"

#include CPU_HEADER(frames.h)
