#include "capture/handler/memory.h"

#include "capture/handler/kernel.h"

#include <errno.h>

/* A stack pointer further down than this belongs to some other stack. */
enum { LONGEST_STACK_GROWTH = 64 << 20 };

static uintptr_t page_of(uintptr_t address)
{
    return address & ~(uintptr_t)(PAGE_BYTES - 1);
}

/* The kernel copies the set in before it looks at `how`, and every sandbox allows this call. */
static bool kernel_can_read(uintptr_t page)
{
    const int no_such_how = -1;
    return KERNEL(SYS_rt_sigprocmask, no_such_how, page, NULL, sizeof(signal_mask)) == -EINVAL;
}

static void extend_stack_to(struct memory *memory, uintptr_t address)
{
    if (address >= memory->stack_low || address < memory->stack_limit ||
        memory->stack_low - address > LONGEST_STACK_GROWTH)
        return;
    while (memory->stack_low > address && kernel_can_read(memory->stack_low - PAGE_BYTES))
        memory->stack_low -= PAGE_BYTES;
    if (memory->stack_low > address)
        memory->stack_limit = memory->stack_low;
}

void memory_init(struct memory *memory, uintptr_t stack_top)
{
    memory->stack_low = memory->stack_high = page_of(stack_top) + PAGE_BYTES;
    memory->stack_limit = 0;
}

void memory_forget_pages(struct memory *memory)
{
    for (int i = 0; i < REMEMBERED_PAGES; i++)
        memory->pages[i] = 0;
}

void memory_begin_walk(struct memory *memory, uintptr_t stack_pointer)
{
    memory_forget_pages(memory);
    extend_stack_to(memory, stack_pointer - RED_ZONE_BYTES);
}

static bool page_is_readable(struct memory *memory, uintptr_t page)
{
    uintptr_t *remembered = &memory->pages[page / PAGE_BYTES % REMEMBERED_PAGES];
    if (!page || (*remembered != page && !kernel_can_read(page)))
        return false;
    *remembered = page;
    return true;
}

bool memory_probe(struct memory *memory, uintptr_t address, size_t size)
{
    return page_is_readable(memory, page_of(address)) &&
           page_is_readable(memory, page_of(address + size - 1));
}
