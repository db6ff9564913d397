/* Signal frames on the CPU that this is built for. */
#pragma once

#include "arch/common/signal_frame.h"
#include "arch/cpu.h"
