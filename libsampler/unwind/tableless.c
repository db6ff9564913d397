#include "unwind/tableless.h"

#include <string.h>

enum { LONGEST_FUNCTION = 64 << 10, LONGEST_LEAF = 4 << 10, LARGEST_FRAME = 1 << 20 };

#define STARTS_WITH(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define PROLOGUE "\x55" MOV_RSP_TO_RBP
#define PUSH_PADDING "\x48\x83\xec\x08"
#define START_OF_INIT PUSH_PADDING "\x48\x8b\x05"
#define POP_AND_RETURN "\x48\x83\xc4\x08\xc3"
#define LARGEST_TEXT (UINT64_C(256) << 20)

static uint64_t word_at(const struct target *target, uintptr_t address)
{
    uint64_t word = 0;
    target_word(target, address, &word);
    return word;
}

/* The length of an indirect call, `ff /2`, that starts at `code`; else 0. */
static int indirect_call_length(const uint8_t *code)
{
    return code[0] == 0xff && (code[1] >> 3 & 7) == 2 ? 1 + operand_length(code + 1) : 0;
}

/* Where the direct call that ends at `address` goes; 0 if there is none. */
static uintptr_t direct_call_target(uintptr_t address, const struct target *target)
{
    const uint8_t *code = target_bytes(target, address - 8, 8);
    return code && code[3] == 0xe8 ? address + ((int64_t)word_at(target, address - 8) >> 32) : 0;
}

bool follows_call(const struct target *target, uintptr_t address)
{
    const uint8_t *code = target_bytes(target, address - 8, 9);
    for (int length = 2; code && length <= 7; length++)
        if (indirect_call_length(code + 8 - length) == length)
            return true;
    return direct_call_target(address, target) != 0;
}

static bool sets_frame_pointer(const uint8_t *code)
{
    /* Older Go saves rbp with a mov, then points at the copy with a lea. */
    if (STARTS_WITH(code, "\x48\x8d\x6c\x24"))
        return STARTS_WITH(code - 5, "\x48\x89\x6c\x24");
    if (STARTS_WITH(code, "\x48\x8d\xac\x24"))
        return STARTS_WITH(code - 8, "\x48\x89\xac\x24");
    /* The exception is in gcc's start-up code, which lies just before the program's own. */
    if (!STARTS_WITH(code, MOV_RSP_TO_RBP) || STARTS_WITH(code - 9, "\x55\x48\x83\x3d"))
        return false;
    for (int back = 1; back <= 16; back++)
        if (code[-back] == 0x55) /* push %rbp */
            return true;
    return false;
}

struct rule tableless_rule(const struct libunwind *libunwind, const struct target *target,
                           const struct code_object *object, uintptr_t address)
{
    for (int32_t distance = 0; distance < LONGEST_FUNCTION; distance++) {
        uintptr_t at = address - distance;
        const uint8_t *code = object_holds(object, at) ? target_bytes(target, at - 16, 20) : NULL;
        if (!code)
            break;
        if (!sets_frame_pointer(code + 16))
            continue;
        /* A prologue that a table covers is some other function's. */
        struct decoded_row decoded;
        table_decode(libunwind, target, object, at, &decoded);
        enum rule_kind kind = decoded.rule.kind;
        if (kind == RULE_NO_TABLE)
            return (struct rule){.kind = RULE_FRAME_POINTER, .offset = distance};
        return (struct rule){.kind = kind == RULE_BUSY ? RULE_BUSY : RULE_NO_TABLE};
    }
    return (struct rule){.kind = RULE_NO_TABLE};
}

/* Whether the next instruction shows that the return address is on top of the stack. */
static bool is_between_frames(const uint8_t *code)
{
    if (STARTS_WITH(code, ENDBR64) || STARTS_WITH(code, PROLOGUE) || code[0] == 0xc3)
        return true;
    /* The starts of _fini, _init and gcc's __do_global_dtors_aux, which often take a page fault. */
    if (STARTS_WITH(code, PUSH_PADDING POP_AND_RETURN) || STARTS_WITH(code, START_OF_INIT) ||
        (STARTS_WITH(code, "\x80\x3d") && STARTS_WITH(code + 6, "\x00\x75")))
        return true;
    code += STARTS_WITH(code, "\x41\xbb") ? 6 : 0; /* mold's PLT loads an index first */
    return STARTS_WITH(code, "\xff\x25") || STARTS_WITH(code, "\xf2\xff\x25");
}

/* Whether the word on top of the stack returns from a call to this very function, which has set up
 * no frame pointer since. */
static bool was_just_called(struct rule rule, uintptr_t address, uintptr_t top,
                            const struct target *target)
{
    uintptr_t into_function = address - direct_call_target(top, target);
    bool after_prologue = rule.kind == RULE_FRAME_POINTER && rule.offset > 0 &&
                          (uintptr_t)rule.offset <= into_function;
    return into_function < LONGEST_LEAF && !after_prologue;
}

static bool return_from(uintptr_t slot, struct registers *registers, const struct target *target)
{
    if (!target_bytes(target, slot, 8) || !follows_call(target, word_at(target, slot)))
        return false;
    registers->value[RIP] = word_at(target, slot);
    registers->value[RSP] = slot + 8;
    return true;
}

/* Go preempts by making it look as if the interrupted instruction had called a function. */
static bool leave_injected_call(const uint8_t *code, struct registers *registers,
                                const struct target *target)
{
    uintptr_t resumed = word_at(target, registers->value[RSP]);
    if (!STARTS_WITH(code, PROLOGUE) ||
        resumed - registers->value[RIP] + LARGEST_TEXT > 2 * LARGEST_TEXT)
        return false;
    registers->value[RIP] = resumed;
    registers->value[RSP] += 8;
    return true;
}

/* The rest of _init and _fini, and the end of __do_global_dtors_aux. */
static bool has_pushed_one_word(uintptr_t address, const struct target *target)
{
    const uint8_t *code = target_bytes(target, address - 4, 13);
    return code && (STARTS_WITH(code + 4, POP_AND_RETURN) || STARTS_WITH(code, START_OF_INIT) ||
                    (STARTS_WITH(code + 4, "\xc6\x05") && STARTS_WITH(code + 10, "\x01\x5d\xc3")));
}

bool tableless_step(const struct target *target, struct rule rule, bool *interrupted,
                    struct registers *registers)
{
    if (*interrupted) {
        uintptr_t address = registers->value[RIP], top = registers->value[RSP];
        const uint8_t *code = target_bytes(target, address, 9);
        if (!code || !target_bytes(target, top, 8))
            return false;
        *interrupted = false;
        if (STARTS_WITH(code, MOV_RSP_TO_RBP) && word_at(target, top) == registers->value[RBP])
            return return_from(top + 8, registers, target);
        if (is_between_frames(code) || was_just_called(rule, address, word_at(target, top), target))
            return return_from(top, registers, target) ||
                   (*interrupted = leave_injected_call(code, registers, target));
    }
    if (has_pushed_one_word(registers->value[RIP], target))
        return return_from(registers->value[RSP] + 8, registers, target);
    uintptr_t frame = registers->value[RBP];
    if (rule.kind != RULE_FRAME_POINTER || frame % 8 != 0 ||
        frame - registers->value[RSP] > LARGEST_FRAME || !target_bytes(target, frame, 16))
        return false;
    /* The ABI ends the chain with a null frame pointer. Go's last return address is made up. */
    registers->value[RBP] = word_at(target, frame);
    if (return_from(frame + 8, registers, target))
        return true;
    registers->value[RIP] = registers->value[RBP] ? registers->value[RIP] : 0;
    return registers->value[RIP] == 0;
}
