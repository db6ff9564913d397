#include "arch/x86_64/calls.h"

#include "arch/common/instruction.h"

#include <emmintrin.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

enum { ESCAPE = 0x0f, SYSCALL = 0x05 };
enum { RAX = 0, RCX = 2, RSI = 4, R11 = 11, GENERAL_REGISTERS = 16 };
enum {
    RESUME_FLAG = 1 << 16,
    TABLE_BYTES = 256,
    MOST_ODDITIES_IN_CODE = 4,
    KERNEL_CONTEXT_BYTES = 304
};

/* Since glibc 2.41, a thread makes every call that can be cancelled through this assembly. It moves
 * its arguments to where the kernel wants them, over the number. */
static const char cancellable_stub[] =
    "\x48\x89\xf0\x48\x89\xd7\x48\x89\xce\x4c\x89\xc2\x4d\x89\xca"
    "\x4c\x8b\x44\x24\x08\x4c\x8b\x4c\x24\x10\x4c\x89\x5c\x24\x08";
enum { STUB_BYTES = sizeof cancellable_stub - 1, STUB_CALLER_BYTES = 48 };

size_t code_find_call(const uint8_t *code, size_t size, size_t from)
{
    for (; from + sizeof(__m128i) < size; from += sizeof(__m128i)) {
        __m128i firsts = _mm_loadu_si128((const void *)(code + from));
        __m128i seconds = _mm_loadu_si128((const void *)(code + from + 1));
        if (_mm_movemask_epi8(_mm_and_si128(_mm_cmpeq_epi8(firsts, _mm_set1_epi8(ESCAPE)),
                                            _mm_cmpeq_epi8(seconds, _mm_set1_epi8(SYSCALL)))))
            break;
    }
    for (; from + 1 < size; from++)
        if (code[from] == ESCAPE && code[from + 1] == SYSCALL)
            return from;
    return size;
}

/* Where an instruction that writes one whole register takes the value from. */
static struct call_site source_of(const uint8_t *code, const struct instruction *instruction)
{
    static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    int rex = (code[0] & 0xf0) == 0x40 ? code[0] : 0, length = instruction->length - !!rex;
    code += !!rex;
    if (length < 2)
        return (struct call_site){0};
    int mode = code[1] >> 6, reg = dwarf_numbers[(code[1] >> 3 & 7) + (rex & 4 ? 8 : 0)];
    int rm = dwarf_numbers[(code[1] & 7) + (rex & 1 ? 8 : 0)];
    if ((code[0] & ~7) == 0xb8)
        return (struct call_site){.source = NUMBER_CONSTANT, .value = constant_at(code + 1)};
    if (code[0] == 0xc7 && length == 6 && code[1] >> 3 == 0xc0 >> 3)
        return (struct call_site){.source = NUMBER_CONSTANT, .value = constant_at(code + 2)};
    if ((code[0] == 0x31 || code[0] == 0x33) && mode == 3 && reg == rm)
        return (struct call_site){.source = NUMBER_CONSTANT};
    if ((code[0] == 0x89 || code[0] == 0x8b) && mode == 3)
        return (struct call_site){.source = NUMBER_IN_REGISTER,
                                  .value = code[0] == 0x89 ? reg : rm};
    if (code[0] == 0x8b && mode == 1 && rm == RBP)
        return (struct call_site){.source = NUMBER_IN_FRAME, .value = (int8_t)code[2]};
    if (code[0] == 0x8b && mode == 1 && rm == FRAME_SP && code[2] == 0x24 && !(rex & 2))
        return (struct call_site){.source = NUMBER_ON_STACK, .value = (int8_t)code[3]};
    return (struct call_site){0};
}

static bool spoils(const struct call_site *site, const struct instruction *instruction)
{
    /* An instruction that changes no register may well change memory. */
    bool on_stack = site->source == NUMBER_ON_STACK;
    if ((on_stack || site->source == NUMBER_IN_FRAME) &&
        (!instruction->written || instruction->written >> (on_stack ? FRAME_SP : RBP) & 1))
        return true;
    return instruction_ends_block(instruction) ||
           (site->source == NUMBER_IN_REGISTER && instruction->written >> site->value & 1);
}

struct reading {
    struct call_site site;
    long constants[GENERAL_REGISTERS];
};

static void read_instruction(struct reading *reading, const uint8_t *code, size_t bytes_back,
                             const struct instruction *instruction)
{
    struct call_site *site = &reading->site, loaded = source_of(code, instruction);
    uint32_t written = instruction->written & ((1U << GENERAL_REGISTERS) - 1);
    /* Locks load their number once, well before the loops that use it. */
    for (int i = 0; i < GENERAL_REGISTERS; i++)
        if (reading->constants[i] != SYS_futex &&
            (written >> i & 1 || instruction_is_call(instruction) ||
             instruction_is_final(instruction)))
            reading->constants[i] = UNKNOWN_CALL;
    if (loaded.source == NUMBER_CONSTANT && written)
        reading->constants[__builtin_ctz(written)] = loaded.value;
    if (written >> RAX & 1) {
        *site = loaded;
        site->likely_number = loaded.source == NUMBER_CONSTANT ? loaded.value
                              : loaded.source == NUMBER_IN_REGISTER
                                  ? reading->constants[loaded.value]
                                  : UNKNOWN_CALL;
        return;
    }
    if (spoils(site, instruction) || bytes_back >= 64)
        site->source = NUMBER_UNKNOWN;
    else
        site->entries |= UINT64_C(1) << bytes_back;
    if (instruction_is_call(instruction) || instruction_is_final(instruction))
        site->likely_number = UNKNOWN_CALL;
}

/* For a byte that starts no instruction. Zeros between sections end on a boundary. */
static int oddity_of(const uint8_t *code)
{
    if (!code[0] && !code[1])
        return 0;
    return !code[0] && (uintptr_t)(code + 1) % sizeof(int32_t) == 0 ? 1 : 3;
}

/* Code cannot be read backwards. But read forwards from any byte, it soon falls into step. */
bool call_site_read(const uint8_t *code, size_t size, size_t offset, struct call_site *site)
{
    const struct call_site unknown = {.likely_number = UNKNOWN_CALL};
    struct reading reading = {.site = unknown};
    for (int i = 0; i < GENERAL_REGISTERS; i++)
        reading.constants[i] = UNKNOWN_CALL;
    size_t at = offset > CALL_BYTES_BEFORE ? offset - CALL_BYTES_BEFORE : 0, oddities = 0;
    for (struct instruction one; at < offset;) {
        /* Zeros are padding or data, though they would decode. */
        if (code[at] && instruction_decode(code + at, size - at, at, &one)) {
            read_instruction(&reading, code + at, offset - at, &one);
            at += one.length;
            continue;
        }
        oddities += offset - at < TABLE_BYTES ? oddity_of(code + at) : 0;
        reading.site = unknown;
        at++;
    }
    *site = reading.site;
    site->entries |= 1;
    site->among_data = oddities > MOST_ODDITIES_IN_CODE;
    bool is_overwritten = site->value == RAX || site->value == RCX || site->value == R11;
    if (site->source == NUMBER_IN_REGISTER && is_overwritten)
        site->source = NUMBER_UNKNOWN;
    if (offset >= STUB_BYTES &&
        memcmp(code + offset - STUB_BYTES, cancellable_stub, STUB_BYTES) == 0)
        site->source = NUMBER_WITH_CALLER;
    return at == offset && offset + 1 < size && code[at] == ESCAPE && code[at + 1] == SYSCALL;
}

/* If the code starts by loading rsi from the frame, and ends by calling with it: from where. */
static uintptr_t slot_loaded_by(const uint8_t *code, const uint8_t *end,
                                const struct registers *registers)
{
    struct instruction load, next;
    if (!instruction_decode(code, end - code, 0, &load) || load.operation != OP_LOAD ||
        load.destination != RSI || (load.source != FRAME_SP && load.source != FRAME_FP))
        return 0;
    uintptr_t sp = registers->value[FRAME_SP] + sizeof(uint64_t);
    for (code += load.length; instruction_decode(code, end - code, 0, &next); code += next.length) {
        if (next.operation == OP_CALL && code + next.length == end)
            return (load.source == FRAME_SP ? sp : registers->value[FRAME_FP]) + load.constant;
        if (next.operation == OP_PUSH)
            sp += sizeof(uint64_t);
        else if (instruction_ends_block(&next) || !next.written ||
                 next.written & (1U << RSI | 1U << load.source))
            break;
    }
    return 0;
}

/* The stub has no frame, and its one caller has the number among its own stack arguments. */
static uintptr_t slot_of_stub_caller(const struct registers *registers)
{
    const uint8_t *end = *(const uint8_t *const *)registers->value[FRAME_SP];
    uintptr_t slot = 0;
    for (int back = 1; !slot && back <= STUB_CALLER_BYTES; back++)
        slot = slot_loaded_by(end - back, end, registers);
    return slot;
}

uintptr_t call_site_slot(const struct call_site *site, const struct registers *registers)
{
    if (site->source == NUMBER_WITH_CALLER)
        return slot_of_stub_caller(registers);
    if (site->source == NUMBER_ON_STACK)
        return registers->value[FRAME_SP] + site->value;
    return site->source == NUMBER_IN_FRAME ? registers->value[FRAME_FP] + site->value : 0;
}

bool call_site_recover(const struct call_site *site, const struct registers *registers, long *lost)
{
    uintptr_t slot = call_site_slot(site, registers);
    if (slot)
        *lost = constant_at((const uint8_t *)slot);
    else
        *lost = site->source == NUMBER_IN_REGISTER ? (int32_t)registers->value[site->value]
                                                   : site->value;
    return slot || site->source == NUMBER_IN_REGISTER || site->source == NUMBER_CONSTANT;
}

bool code_jumps_into_call(const uint8_t *code, size_t size, int64_t distance, uint64_t entries)
{
    for (int64_t at = 0, left = (int64_t)size; left >= 2; at++, left--) {
        int64_t target;
        if (code[at] == 0xeb || (code[at] & 0xf0) == 0x70)
            target = at + 2 + (int8_t)code[at + 1];
        else if (code[at] == 0xe9 && left >= 5)
            target = at + 5 + constant_at(code + at + 1);
        else if (code[at] == ESCAPE && (code[at + 1] & 0xf0) == 0x80 && left >= 6)
            target = at + 6 + constant_at(code + at + 2);
        else
            continue;
        if ((uint64_t)(distance - target) < 64 && entries >> (distance - target) & 1)
            return true;
    }
    return false;
}

/* The instruction leaves its return address in rcx. To restart it, the kernel moves rip back onto
 * it and restores the number. */
struct stopped_call context_call(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    struct stopped_call call = {CALL_NONE, registers[REG_RCX] - CALL_INSTRUCTION_BYTES,
                                registers[REG_RAX], registers[REG_RSI]};
    if ((uintptr_t)registers[REG_RIP] == call.instruction)
        call.stage = CALL_RESTARTS;
    else if (registers[REG_RIP] == registers[REG_RCX] && registers[REG_R11] == registers[REG_EFL])
        call.stage = call.value == -EINTR ? CALL_FAILS : CALL_RETURNS;
    return call;
}

uintptr_t context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RIP];
}

long context_failed_number(const ucontext_t *context, const long *lost)
{
    (void)context;
    return lost ? *lost : UNKNOWN_CALL;
}

void context_restart_call(ucontext_t *context, long lost)
{
    context->uc_mcontext.gregs[REG_RIP] -= CALL_INSTRUCTION_BYTES;
    context->uc_mcontext.gregs[REG_RAX] = lost;
}

void context_fail_call(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_RIP] += CALL_INSTRUCTION_BYTES;
    context->uc_mcontext.gregs[REG_RAX] = -EINTR;
}

/* The CPU sets this flag in what it saves for a fault, but not for an interrupt. */
bool context_follows_fault(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_EFL] & RESUME_FLAG;
}

bool code_repeats(const uint8_t *code)
{
    uint8_t opcode = code[(code[1] & 0xf0) == 0x40 ? 2 : 1];
    return (code[0] == 0xf2 || code[0] == 0xf3) && opcode >= 0xa4 && opcode <= 0xaf;
}

bool context_repeats_near_new_page(const ucontext_t *context)
{
    enum { STRIDE = 128 };
    const greg_t *registers = context->uc_mcontext.gregs;
    return ((uintptr_t)registers[REG_RDI] + STRIDE) % PAGE_BYTES / 2 < STRIDE ||
           ((uintptr_t)registers[REG_RSI] + STRIDE) % PAGE_BYTES / 2 < STRIDE;
}

int context_entered_signal(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    bool entered = registers[REG_RDX] == (greg_t)context_below(context) && !registers[REG_RAX] &&
                   registers[REG_RSI] == registers[REG_RDX] + KERNEL_CONTEXT_BYTES;
    return entered && registers[REG_RDI] > 0 && registers[REG_RDI] < NSIG ? (int)registers[REG_RDI]
                                                                          : 0;
}

const ucontext_t *context_below(const ucontext_t *context)
{
    return (const ucontext_t *)(context->uc_mcontext.gregs[REG_RSP] + sizeof(void *));
}

uintptr_t context_handler_return(const ucontext_t *context)
{
    return *(const uintptr_t *)context->uc_mcontext.gregs[REG_RSP];
}

/* Only such code needs to save the flags at once: push rbp; mov rbp, rsp; pushfq. */
bool code_starts_injected_call(const uint8_t *code)
{
    return memcmp(code, "\x55\x48\x89\xe5\x9c", 5) == 0;
}
