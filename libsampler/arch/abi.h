/* What ELF, glibc and seccomp call things on the CPU that this is built for. */
#pragma once

#include "arch/select.h"

#include CPU_HEADER(abi.h)
