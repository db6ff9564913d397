/* The register that TLS is found by. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

static inline bool can_write_thread_pointer(void)
{
    return true;
}

static inline uintptr_t read_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

/* What glibc gave that thread. pthread_self only subtracts a constant, whatever the register holds.
 */
static inline uintptr_t thread_pointer_of(pthread_t thread)
{
    return thread + (read_thread_pointer() - pthread_self());
}

static inline void write_thread_pointer(uintptr_t pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}
