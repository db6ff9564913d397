#include "capture/seccomp_filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

/* What the accumulator may hold on reaching an instruction. Jumps only go forwards, so one pass
 * finds every instruction that can be reached. */
enum holding { NUMBER = 1, ARCHITECTURE = 2, ANYTHING = 4 };

static bool is_harmless(const struct sock_filter *verdict, long number)
{
    uint32_t action = verdict->k & SECCOMP_RET_ACTION_FULL;
    /* There is no going on from a handler that cannot return. */
    bool may_fail = number != SYS_rt_sigreturn;
    return BPF_RVAL(verdict->code) == BPF_K &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
            (action == SECCOMP_RET_ERRNO && may_fail));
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

static enum holding holding_after(const struct sock_filter *instruction, enum holding before)
{
    int class = BPF_CLASS(instruction->code);
    if (class == BPF_LDX || class == BPF_ST || class == BPF_STX)
        return before;
    if (instruction->code != (BPF_LD | BPF_W | BPF_ABS))
        return ANYTHING;
    return instruction->k == offsetof(struct seccomp_data, nr)     ? NUMBER
           : instruction->k == offsetof(struct seccomp_data, arch) ? ARCHITECTURE
                                                                   : ANYTHING;
}

/* `next` is the entry of the instruction that follows, and has `room` entries from there on. */
static void follow(const struct sock_filter *instruction, enum holding holding, long number,
                   uint8_t *next, uint32_t room)
{
    uint32_t skips[2] = {instruction->jf, instruction->jt};
    if (BPF_CLASS(instruction->code) != BPF_JMP) {
        skips[0] = skips[1] = 0;
        holding = holding_after(instruction, holding);
    } else if (BPF_OP(instruction->code) == BPF_JA) {
        skips[0] = skips[1] = instruction->k;
    } else if (holding != ANYTHING && BPF_SRC(instruction->code) == BPF_K) {
        uint32_t value = holding == NUMBER ? (uint32_t)number : AUDIT_ARCH_X86_64;
        skips[0] = skips[1] = skips[jump_is_taken(instruction, value)];
    }
    for (int i = 0; i < 2; i++)
        if (skips[i] < room)
            next[skips[i]] |= holding;
}

bool filter_may_punish(const struct sock_fprog *filter, long number)
{
    uint8_t reached[filter->len + 1];
    memset(reached, 0, sizeof reached);
    reached[0] = ANYTHING;
    for (uint32_t at = 0; at < filter->len; at++) {
        const struct sock_filter *instruction = &filter->filter[at];
        if (BPF_CLASS(instruction->code) == BPF_RET) {
            if (reached[at] && !is_harmless(instruction, number))
                return true;
            continue;
        }
        for (enum holding holding = NUMBER; holding <= ANYTHING; holding <<= 1)
            if (reached[at] & holding)
                follow(instruction, holding, number, &reached[at + 1], filter->len - at);
    }
    return false;
}
