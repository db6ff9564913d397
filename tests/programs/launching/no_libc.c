/* Has a loader but no libc, and no thread pointer, like a pure Go PIE as it starts. */
#include <asm/prctl.h>
#include <sys/syscall.h>

static void call(long number, long a, long b)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b) : "rcx", "r11", "memory");
}

void _start(void)
{
    call(SYS_arch_prctl, ARCH_SET_FS, 0);
    for (volatile int i = 0; i < 50000000; i++) {
    }
    call(SYS_exit_group, 0, 0);
}
