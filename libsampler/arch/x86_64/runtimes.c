/* Code of particular runtimes that has no table, and follows no convention either. */
#include "arch/x86_64/frames.h"

#include <string.h>

#define STARTS_WITH(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)
#define PUSH_PADDING "\x48\x83\xec\x08"
#define CALL_RCX "\xff\xd1"
#define POP_AND_RETURN "\x48\x83\xc4\x08\xc3"

unsigned code_trampoline_frame_size(const uint8_t *code)
{
    if (STARTS_WITH(code, PUSH_PADDING CALL_RCX))
        return 8;
    return STARTS_WITH(code, CALL_RCX POP_AND_RETURN) || STARTS_WITH(code, POP_AND_RETURN) ? 16 : 0;
}

bool code_resumes_interpreter(const uint8_t *code)
{
    /* It takes its stack pointer back from -16(%rbp): as an address, or later as an offset. */
    return STARTS_WITH(code, "\x48\x8b\x65\xf0\x48\xc7\x45\xf0") ||
           STARTS_WITH(code, "\x48\x8b\x4d\xf0\x48\x8d\x64\xcd") ||
           STARTS_WITH(code, "\x4c\x8b\x55\xf0\x4a\x8d\x64\xd5");
}

bool code_ends_thread(const uint8_t *code)
{
    /* mov %eax, %edi; xor %eax, %eax; mov $SYS_exit, %al; syscall; hlt */
    return STARTS_WITH(code, "\x89\xc7\x31\xc0\xb0\x3c\x0f\x05\xf4");
}
