#include "tests/unit/support/stepping.h"

#include "arch/frames.h"
#include "tests/unit/support/own_process.h"

#include <signal.h>

enum { TRAP_FLAG = 0x100, DEEPEST = 256 };

static struct {
    struct walker *walker;
    struct target target;
    struct stepping_result result;
    uintptr_t last_pc, last_sp;
    volatile bool is_over;
    uint32_t depth;
    struct {
        uintptr_t slot, returns_to;
    } calls[DEEPEST];
    uint64_t stack[1 << 16];
} stepping;

__attribute__((no_sanitize("address"))) static void follow_calls(uintptr_t pc, uintptr_t sp)
{
    while (stepping.depth > 0 && stepping.calls[stepping.depth - 1].slot < sp)
        stepping.depth--;
    uintptr_t top = *(uintptr_t *)sp;
    if (sp == stepping.last_sp - 8 && top - stepping.last_pc - 1 < INSTRUCTION_MAX_BYTES &&
        top != pc && stepping.depth < DEEPEST)
        stepping.calls[stepping.depth++] = (__typeof__(*stepping.calls)){sp, top};
    stepping.last_pc = pc;
    stepping.last_sp = sp;
}

/* The walk reads a copy, as the outside engine's does. */
__attribute__((no_sanitize("address"))) static void copy_stack(struct target *target, uintptr_t sp)
{
    target->floor = stepping.calls[0].slot;
    target->stack_low = sp - RED_ZONE_BYTES;
    target->stack_high = target->floor + 8;
    target->stack_bytes = (const uint8_t *)stepping.stack;
    for (size_t i = 0; i < (target->stack_high - target->stack_low) / 8; i++)
        stepping.stack[i] = ((volatile uint64_t *)target->stack_low)[i];
}

static bool is_true_caller(const struct frame *frame, uint32_t level)
{
    if (level > stepping.depth)
        return false;
    uintptr_t address = stepping.calls[stepping.depth - level].returns_to - 1;
    struct code_object object;
    stepping.target.ops->find_object(stepping.target.context, address, &object);
    return frame->module == object.module && frame->address == address - object.bias;
}

static void after_instruction(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = stepping.is_over ? *flags & ~TRAP_FLAG : *flags | TRAP_FLAG;
    struct registers registers;
    registers_from_context(&registers, context);
    follow_calls(registers.value[FRAME_PC], registers.value[FRAME_SP]);
    if (stepping.depth < 2)
        return;

    static struct frame frames[UNWIND_MAX_FRAMES];
    uint32_t count;
    copy_stack(&stepping.target, registers.value[FRAME_SP]);
    bool whole =
        unwind(stepping.walker, &stepping.target, &registers, frames, &count) == WALK_COMPLETE;
    /* The last frame of a whole stack is the one that stands for the floor. */
    bool wrong = whole && count != stepping.depth + 1;
    for (uint32_t level = 1; level + whole < count; level++)
        wrong |= !is_true_caller(&frames[level], level);
    stepping.result.walks++;
    stepping.result.whole += whole && !wrong;
    stepping.result.wrong += wrong;
}

struct stepping_result step_through(struct walker *walker, bool hide_tables, void (*work)(void))
{
    work(); /* binds its calls, and lets libraries choose their routines */
    stepping.walker = walker;
    stepping.target = own_process_target(hide_tables);
    stepping.result = (struct stepping_result){0};
    stepping.is_over = false;
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = after_instruction, .sa_flags = SA_SIGINFO}, NULL);
    raise(SIGTRAP);
    work();
    stepping.is_over = true;
    return stepping.result;
}
