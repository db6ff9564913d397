/* `#include CPU_HEADER(name.h)` takes that header from the folder of the CPU being built for. */
#pragma once

#if defined(__x86_64__)
#define CPU_FOLDER x86_64
#elif defined(__aarch64__)
#define CPU_FOLDER aarch64
#else
#error "sprof does not support this CPU"
#endif

#define CPU_PATH_TEXT(path) #path
#define CPU_PATH(path) CPU_PATH_TEXT(path)
/* clang-format off */
#define CPU_HEADER(name) CPU_PATH(arch/CPU_FOLDER/name) /* NOLINT(bugprone-macro-parentheses) */
/* clang-format on */
