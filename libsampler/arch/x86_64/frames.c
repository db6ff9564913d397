#include "arch/x86_64/frames.h"

#include <string.h>

#define STARTS_WITH(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"

enum { PUSH_RBP = 0x55, RETURN = 0xc3 };

bool code_sets_frame_pointer(const uint8_t *code)
{
    /* Older Go saves rbp with a mov, then points at the copy with a lea. */
    if (STARTS_WITH(code, "\x48\x8d\x6c\x24"))
        return STARTS_WITH(code - 5, "\x48\x89\x6c\x24");
    if (STARTS_WITH(code, "\x48\x8d\xac\x24"))
        return STARTS_WITH(code - 8, "\x48\x89\xac\x24");
    if (!STARTS_WITH(code, MOV_RSP_TO_RBP))
        return false;
    bool has_pushed = false;
    for (int back = 1; back <= PATTERN_BYTES_BEFORE; back++) {
        /* push -8(%reg): gcc has realigned the stack, and the return address there is a copy. */
        if (back >= 3 && code[-back] == 0xff && (code[1 - back] & 0xf8) == 0x70 &&
            code[2 - back] == 0xf8)
            return false;
        has_pushed |= code[-back] == PUSH_RBP;
    }
    return has_pushed;
}

bool code_starts_prologue(const uint8_t *code)
{
    return code[0] == PUSH_RBP && STARTS_WITH(code + 1, MOV_RSP_TO_RBP);
}

bool code_is_between_frames(const uint8_t *code)
{
    return STARTS_WITH(code, ENDBR64) || code_starts_prologue(code) || code[0] == RETURN;
}

bool code_returns_from_signal(const uint8_t *code)
{
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    return STARTS_WITH(code, "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05");
}
