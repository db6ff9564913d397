/* What ELF, glibc and seccomp call things on the CPU that this is built for. */
#pragma once

#if defined(__x86_64__)
#include "arch/x86_64/abi.h"
#elif defined(__aarch64__)
#include "arch/aarch64/abi.h"
#else
#error "sprof does not support this CPU"
#endif
