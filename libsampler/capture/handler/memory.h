/* Reading the program's memory without ever faulting. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { REMEMBERED_PAGES = 16 };

/* One thread's knowledge of what is readable. All zero knows nothing. */
struct memory {
    /* Its own stack, as far down as it has been seen. That stays mapped while the thread lives. */
    uintptr_t stack_low, stack_high;
    uintptr_t stack_limit;             /* an unreadable page was found just below this */
    uintptr_t pages[REMEMBERED_PAGES]; /* other readable pages, for one walk only */
};

/* `stack_top` is any address above the outermost frame and inside the stack's mapping. */
void memory_init(struct memory *memory, uintptr_t stack_top);
void memory_forget_pages(struct memory *memory);
void memory_begin_walk(struct memory *memory, uintptr_t stack_pointer);
bool memory_probe(struct memory *memory, uintptr_t address, size_t size);

/* For sizes up to a page. Asks the kernel only about memory outside the thread's own stack. */
static inline bool memory_is_readable(struct memory *memory, uintptr_t address, size_t size)
{
    bool on_stack = address >= memory->stack_low && address < memory->stack_high &&
                    size <= memory->stack_high - address;
    return __builtin_expect(on_stack, 1) || memory_probe(memory, address, size);
}

/* For a pointer that the program has passed to a wrapper. */
static inline bool is_readable(const void *address, size_t size)
{
    return memory_probe(&(struct memory){0}, (uintptr_t)address, size);
}

static inline uint64_t word_at(uintptr_t address)
{
    uint64_t word;
    __builtin_memcpy(&word, (const void *)address, sizeof word);
    return word;
}
