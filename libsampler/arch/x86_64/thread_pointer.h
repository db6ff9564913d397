/* The register that TLS is found by. All but the first need can_write_thread_pointer(). */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/auxv.h>

static inline bool can_write_thread_pointer(void)
{
    return getauxval(AT_HWCAP2) & (1 << 1); /* HWCAP2_FSGSBASE */
}

/* What glibc gave that thread. */
static inline uintptr_t thread_pointer_of(pthread_t thread)
{
    return thread;
}

static inline uintptr_t read_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("rdfsbase %0" : "=r"(pointer));
    return pointer;
}

static inline void write_thread_pointer(uintptr_t pointer)
{
    __asm__ volatile("wrfsbase %0" : : "r"(pointer) : "memory");
}
