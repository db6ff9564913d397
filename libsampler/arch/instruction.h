/* Decodes the instructions of the CPU that this is built for. */
#pragma once

#include "arch/common/instruction.h"
#include "arch/frames.h"
