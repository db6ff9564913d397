/* The running kernel's functions, from /proc/kallsyms. They are read once, and kept. Thread-safe.
 */
#pragma once

#include "format/recording.h"

/* What a function on the stack tells of the thread. */
enum kernel_trait {
    KERNEL_IN_SYSCALL = 1 << 0,
    KERNEL_IN_FAULT = 1 << 1,
    KERNEL_AWAITS_LOCK = 1 << 2,
    KERNEL_SLEEPS = 1 << 3,
};

struct kernel_function {
    const char *name; /* NULL if no function is there */
    uint64_t offset;  /* its address in a MODULE_KERNEL, which does not give away the real one */
    unsigned traits;
};

/* False if the kernel hides its addresses from us. */
bool kernel_symbols_load(void);

struct kernel_function kernel_function_at(uint64_t address);
struct kernel_function kernel_function_at_offset(uint64_t offset);

unsigned kernel_traits_of(const char *name);

/* Offsets hold only until the machine restarts, so this stands for the module's build id. */
enum { BOOT_ID_SIZE = 16 };
void kernel_boot_id(uint8_t id[BOOT_ID_SIZE]);
