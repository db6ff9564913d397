#include "arch/aarch64/calls.h"

#include "arch/common/instruction.h"

#include <errno.h>

enum { X0 = 0, X8 = 8, LONGEST_ENTRY = 64 };

/* `code` is aligned, as a segment is. */
size_t code_find_call(const uint8_t *code, size_t size, size_t from)
{
    for (from += -from % 4; from + 4 <= size; from += 4)
        if (instruction_word(code + from) == SYSTEM_CALL_WORD)
            return from;
    return size;
}

static bool is_constant(uint32_t word, int32_t *value)
{
    *value = (int32_t)(word >> 5 & 0xffff);
    return (word & 0x7fe00000) == 0x52800000;
}

/* Where an instruction that writes x0 takes the value from. */
static void read_source(struct call_site *site, uint32_t word, const struct instruction *writer)
{
    site->base = writer->source;
    site->value = (int32_t)writer->constant;
    if (writer->operation == OP_COPY) {
        site->source = LOST_IN_REGISTER;
    } else if (writer->operation == OP_LOAD && writer->destination == X0 && !writer->advance &&
               (writer->source == FRAME_SP || writer->source == FRAME_FP)) {
        site->source = LOST_IN_FRAME;
    } else if ((word & 0xfffffc1f) == 0x93407c00 && (word >> 5 & 31) != 31) { /* sxtw */
        site->source = LOST_IN_HALF_REGISTER;
        site->base = word >> 5 & 31;
    } else if (is_constant(word, &site->value)) {
        site->source = LOST_CONSTANT;
        site->base = NO_REGISTER;
    }
}

static void find_first_argument(const uint8_t *code, size_t offset, struct call_site *site)
{
    uint32_t written = 1U << X0; /* by the call */
    bool may_store = false;
    struct instruction one;
    for (size_t back = 4; back <= offset && back < LONGEST_ENTRY; back += 4) {
        if (!instruction_decode(code + offset - back, 4, 0, &one) || instruction_ends_block(&one))
            return;
        written |= one.written;
        if (one.written & 1U << X0) {
            read_source(site, instruction_word(code + offset - back), &one);
            if ((site->base != NO_REGISTER && written >> site->base & 1) ||
                (site->source == LOST_IN_FRAME && may_store))
                site->source = LOST_UNKNOWN;
            return;
        }
        may_store |= !one.written || one.operation == OP_STORE || one.destination == NO_REGISTER;
        site->entries |= UINT64_C(1) << back;
    }
}

static long likely_number(const uint8_t *code, size_t offset)
{
    unsigned wanted = X8;
    struct instruction one;
    for (size_t back = 4; back <= offset && back <= CALL_BYTES_BEFORE; back += 4) {
        int32_t number;
        if (!instruction_decode(code + offset - back, 4, 0, &one) || instruction_is_final(&one) ||
            (instruction_is_call(&one) && wanted < X19))
            break;
        if (!(one.written >> wanted & 1))
            continue;
        if (is_constant(instruction_word(code + offset - back), &number))
            return number;
        if (one.operation != OP_COPY || one.constant)
            break;
        wanted = one.source;
    }
    return UNKNOWN_CALL;
}

bool call_site_read(const uint8_t *code, size_t size, size_t offset, struct call_site *site)
{
    if (offset + 4 > size || instruction_word(code + offset) != SYSTEM_CALL_WORD)
        return false;
    *site = (struct call_site){.entries = 1, .likely_number = likely_number(code, offset)};
    find_first_argument(code, offset, site);
    return true;
}

uintptr_t call_site_slot(const struct call_site *site, const struct registers *registers)
{
    return site->source == LOST_IN_FRAME ? registers->value[site->base] + site->value : 0;
}

bool call_site_recover(const struct call_site *site, const struct registers *registers, long *lost)
{
    if (site->source == LOST_IN_FRAME)
        __builtin_memcpy(lost, (const void *)call_site_slot(site, registers), sizeof *lost);
    else if (site->source == LOST_IN_REGISTER)
        *lost = (long)(registers->value[site->base] + site->value);
    else
        *lost = site->source == LOST_IN_HALF_REGISTER ? (int32_t)registers->value[site->base]
                                                      : site->value;
    return site->source != LOST_UNKNOWN;
}

/* One to the instruction after the call counts too: a thread there may not have made the call. */
bool code_jumps_into_call(const uint8_t *code, size_t size, int64_t distance, uint64_t entries)
{
    struct instruction one;
    for (size_t at = 0; at + 4 <= size; at += 4) {
        if ((code[at + 3] & 0x1c) != 0x14 || !instruction_decode(code + at, 4, at, &one) ||
            (one.operation != OP_BRANCH && one.operation != OP_JUMP))
            continue;
        uint64_t back = distance - one.target;
        if (back + 4 == 0 || (back < LONGEST_ENTRY && entries >> back & 1))
            return true;
    }
    return false;
}

/* To restart a call, the kernel moves the pc back onto it and restores x0. That looks the same as a
 * call that is about to begin. */
struct stopped_call context_call(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
    struct stopped_call call = {CALL_NONE, machine->pc, (long)machine->regs[X8],
                                (long)machine->regs[1]};
    if (instruction_word((const uint8_t *)machine->pc) == SYSTEM_CALL_WORD) {
        call.stage = CALL_RESTARTS;
    } else if (instruction_word((const uint8_t *)machine->pc - 4) == SYSTEM_CALL_WORD) {
        call.instruction -= 4;
        call.value = (long)machine->regs[X0];
        call.stage = call.value == -EINTR ? CALL_FAILS : CALL_RETURNS;
    }
    return call;
}

uintptr_t context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

long context_failed_number(const ucontext_t *context, const long *lost)
{
    (void)lost;
    return (long)context->uc_mcontext.regs[X8];
}

void context_restart_call(ucontext_t *context, long lost)
{
    context->uc_mcontext.pc -= CALL_INSTRUCTION_BYTES;
    context->uc_mcontext.regs[X0] = lost;
}

void context_fail_call(ucontext_t *context)
{
    context->uc_mcontext.pc += CALL_INSTRUCTION_BYTES;
    context->uc_mcontext.regs[X0] = -EINTR;
}

/* A fault leaves no mark. So any instruction may follow one, and only the thread's count of faults
 * can rule that out. */
bool context_follows_fault(const ucontext_t *context)
{
    (void)context;
    return true;
}

bool code_repeats(const uint8_t *code)
{
    (void)code;
    return true;
}

bool context_repeats_near_new_page(const ucontext_t *context)
{
    (void)context;
    return false;
}

/* The frame pointer is then at a frame record just above the context. */
int context_entered_signal(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
    uint64_t above = machine->regs[X29] - machine->sp;
    bool entered = (above >= sizeof(siginfo_t) + sizeof *context && above < 1 << 20) ||
                   above == SIGNAL_REGISTERS_OFFSET + 8 * X29;
    return entered && machine->regs[X0] < NSIG ? (int)machine->regs[X0] : 0;
}

const ucontext_t *context_below(const ucontext_t *context)
{
    return (const ucontext_t *)(context->uc_mcontext.sp + sizeof(siginfo_t));
}

uintptr_t context_handler_return(const ucontext_t *context)
{
    const struct _aarch64_ctx *first = (const void *)context_below(context)->uc_mcontext.__reserved;
    return first->magic == FPSIMD_MAGIC ? context->uc_mcontext.regs[X30] : 0;
}

bool code_starts_injected_call(const uint8_t *code)
{
    (void)code;
    return false;
}
