#include "capture/wrappers/seccomp_filter.h"

#include "arch/abi.h"

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* The accumulator holds one of the first words of struct seccomp_data, or else anything. */
#define WORD_OF(field) (offsetof(struct seccomp_data, field) / sizeof(uint32_t))
enum { ARGUMENT = WORD_OF(args), ANYTHING = ARGUMENT + 2 };

struct call {
    uint32_t words[ANYTHING];
    uint8_t known; /* a bit for each of those */
};

static enum verdict verdict_of(const struct sock_filter *instruction)
{
    uint32_t action = instruction->k & SECCOMP_RET_ACTION_FULL;
    if (BPF_RVAL(instruction->code) != BPF_K)
        return VERDICT_PUNISHED;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return VERDICT_ALLOWED;
    return action == SECCOMP_RET_ERRNO ? VERDICT_REFUSED : VERDICT_PUNISHED;
}

static bool jump_is_taken(const struct sock_filter *jump, uint32_t value)
{
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return value == jump->k;
    case BPF_JGT:
        return value > jump->k;
    case BPF_JGE:
        return value >= jump->k;
    default:
        return value & jump->k;
    }
}

static uint32_t holding_after(const struct sock_filter *instruction, uint32_t before)
{
    int class = BPF_CLASS(instruction->code);
    if (class == BPF_LDX || class == BPF_ST || class == BPF_STX)
        return before;
    uint32_t word = instruction->k / sizeof(uint32_t);
    return instruction->code == (BPF_LD | BPF_W | BPF_ABS) && word < ANYTHING ? word : ANYTHING;
}

/* `next` is the entry of the instruction that follows, and has `room` entries from there on. */
static void follow(const struct sock_filter *instruction, uint32_t holding, const struct call *call,
                   uint8_t *next, uint32_t room)
{
    uint32_t if_true = instruction->jt, if_false = instruction->jf;
    if (BPF_CLASS(instruction->code) != BPF_JMP) {
        if_true = if_false = 0;
        holding = holding_after(instruction, holding);
    } else if (BPF_OP(instruction->code) == BPF_JA) {
        if_true = if_false = instruction->k;
    } else if (call->known >> holding & 1 && BPF_SRC(instruction->code) == BPF_K) {
        if_true = if_false = jump_is_taken(instruction, call->words[holding]) ? if_true : if_false;
    }
    if (if_true < room)
        next[if_true] |= 1 << holding;
    if (if_false < room)
        next[if_false] |= 1 << holding;
}

static struct call describe(long number, const uint64_t *first_argument)
{
    struct call call = {.words = {[WORD_OF(nr)] = number, [WORD_OF(arch)] = OWN_AUDIT_ARCH},
                        .known = 1 << WORD_OF(nr) | 1 << WORD_OF(arch)};
    if (first_argument) {
        memcpy(&call.words[ARGUMENT], first_argument, sizeof *first_argument);
        call.known |= 3 << ARGUMENT;
    }
    return call;
}

enum verdict worst_verdict(const struct sock_fprog *filter, long number,
                           const uint64_t *first_argument)
{
    const struct call call = describe(number, first_argument);
    /* For each instruction, a bit for all that the accumulator may hold on reaching it. Jumps only
     * go forwards, so one pass finds them. */
    uint8_t reached[filter->len + 1];
    memset(reached, 0, sizeof reached);
    reached[0] = 1 << ANYTHING;
    enum verdict worst = VERDICT_ALLOWED;
    for (uint32_t at = 0; at < filter->len; at++) {
        const struct sock_filter *instruction = &filter->filter[at];
        if (BPF_CLASS(instruction->code) == BPF_RET) {
            worst =
                reached[at] && verdict_of(instruction) > worst ? verdict_of(instruction) : worst;
            continue;
        }
        for (uint32_t holding = 0; holding <= ANYTHING; holding++)
            if (reached[at] >> holding & 1)
                follow(instruction, holding, &call, &reached[at + 1], filter->len - at);
    }
    return worst;
}
