#include "tests/unit/support/seccomp_oracle.h"

#include <string.h>

static bool calculate(int operation, uint32_t *a, uint32_t operand)
{
    switch (operation) {
    case BPF_ADD:
        *a += operand;
        return true;
    case BPF_AND:
        *a &= operand;
        return true;
    case BPF_XOR:
        *a ^= operand;
        return true;
    case BPF_RSH:
        *a >>= operand % 32;
        return true;
    default:
        return false;
    }
}

static enum verdict verdict_for(uint32_t result)
{
    switch (result & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
        return VERDICT_ALLOWED;
    case SECCOMP_RET_ERRNO:
        return VERDICT_REFUSED;
    default:
        return VERDICT_PUNISHED;
    }
}

bool seccomp_run(const struct sock_fprog *filter, const struct seccomp_data *call,
                 enum verdict *verdict)
{
    uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
    for (uint64_t at = 0; at < filter->len; at++) {
        const struct sock_filter *step = &filter->filter[at];
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? x : step->k;
        int jump = step->code & ~BPF_X;
        if (step->code == (BPF_RET | BPF_K) || step->code == (BPF_RET | BPF_A)) {
            *verdict = verdict_for(step->code == (BPF_RET | BPF_A) ? a : step->k);
            return true;
        }
        if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k % 4 == 0 && step->k < sizeof *call)
            memcpy(&a, (const char *)call + step->k, sizeof a);
        else if (step->code == (BPF_LD | BPF_IMM))
            a = step->k;
        else if (step->code == (BPF_LDX | BPF_IMM))
            x = step->k;
        else if (step->code == (BPF_LD | BPF_MEM) && step->k < BPF_MEMWORDS)
            a = memory[step->k];
        else if (step->code == BPF_ST && step->k < BPF_MEMWORDS)
            memory[step->k] = a;
        else if (step->code == (BPF_MISC | BPF_TAX))
            x = a;
        else if (step->code == (BPF_MISC | BPF_TXA))
            a = x;
        else if (step->code == (BPF_JMP | BPF_JA))
            at += step->k;
        else if (jump == (BPF_JMP | BPF_JEQ))
            at += a == operand ? step->jt : step->jf;
        else if (jump == (BPF_JMP | BPF_JGT))
            at += a > operand ? step->jt : step->jf;
        else if (jump == (BPF_JMP | BPF_JGE))
            at += a >= operand ? step->jt : step->jf;
        else if (jump == (BPF_JMP | BPF_JSET))
            at += a & operand ? step->jt : step->jf;
        else if (step->code > 0xff || BPF_CLASS(step->code) != BPF_ALU ||
                 !calculate(BPF_OP(step->code), &a, operand))
            return false;
    }
    return false;
}
