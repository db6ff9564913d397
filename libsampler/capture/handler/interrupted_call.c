#include "capture/handler/interrupted_call.h"

#include "capture/handler/code_search.h"
#include "capture/handler/kernel.h"

#include <errno.h>
#include <linux/futex.h>

enum { SYSCALL_INSTRUCTION = 0x050f, SYSCALL_LENGTH = 2 };

enum thread_state state_in_system_call(long number)
{
    /* clang-format off */
    switch (number) {
    case SYS_futex: case SYS_futex_waitv: case SYS_flock: case SYS_fcntl: case SYS_semop:
    case SYS_semtimedop:
        return STATE_LOCK;
    case SYS_nanosleep: case SYS_clock_nanosleep: case SYS_pause: case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait: case SYS_wait4: case SYS_waitid:
        return STATE_SLEEP;
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_preadv2:
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_pwritev2:
    case SYS_open: case SYS_openat: case SYS_openat2: case SYS_ioctl: case SYS_getrandom:
    case SYS_accept: case SYS_accept4: case SYS_connect:
    case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg:
    case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg:
    case SYS_sendfile: case SYS_splice: case SYS_tee: case SYS_vmsplice: case SYS_copy_file_range:
    case SYS_poll: case SYS_ppoll: case SYS_select: case SYS_pselect6:
    case SYS_epoll_wait: case SYS_epoll_pwait: case SYS_epoll_pwait2:
    case SYS_msgrcv: case SYS_msgsnd: case SYS_mq_timedreceive: case SYS_mq_timedsend:
    case SYS_io_getevents: case SYS_io_pgetevents: case SYS_io_uring_enter:
    case SYS_fsync: case SYS_fdatasync: case SYS_fallocate:
        return STATE_IO;
    default:
        return STATE_RUNNING;
    }
    /* clang-format on */
}

struct interrupted_call interrupted_call_in(const ucontext_t *context, struct memory *memory)
{
    /* The syscall instruction leaves its return address in rcx. To restart it, the kernel moves rip
     * back onto it and restores the number. */
    const greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t instruction = registers[REG_RCX] - SYSCALL_LENGTH;
    bool restarts = (uintptr_t)registers[REG_RIP] == instruction;
    bool fails = registers[REG_RIP] == registers[REG_RCX] && registers[REG_RAX] == -EINTR;
    if (!restarts && !fails)
        return NO_CALL;
    memory_forget_pages(memory);
    if (!memory_is_readable(memory, instruction - 6, 8) ||
        word_at(instruction - 6) >> 48 != SYSCALL_INSTRUCTION)
        return NO_CALL;
    if (restarts)
        return (struct interrupted_call){CALL_RESTARTS, registers[REG_RAX], 0};
    struct registers values;
    registers_from_context(&values, context);
    struct interrupted_call call = {.outcome = CALL_FAILS};
    call.number = call_number_at(instruction, &values, memory, &call.entries);
    return call;
}

/* The program's own signals that will be delivered as soon as the handler returns. */
static signal_mask signals_to_follow(const ucontext_t *context)
{
    return pending_signals() & ~mask_of(&context->uc_sigmask) & ~SIGNAL_BIT(SIGPROF);
}

void restart_call(ucontext_t *context, struct interrupted_call call, struct memory *memory)
{
    uintptr_t instruction = context->uc_mcontext.gregs[REG_RIP] - SYSCALL_LENGTH;
    /* If one of the program's own signals follows, the EINTR is rightly its. */
    if (call.outcome != CALL_FAILS || state_in_system_call(call.number) == STATE_RUNNING ||
        may_be_jumped_into(instruction, call.entries, memory) || signals_to_follow(context))
        return;
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)instruction;
    context->uc_mcontext.gregs[REG_RAX] = call.number;
}

void fail_call(ucontext_t *context, struct interrupted_call call)
{
    /* No signal ever makes the taking of a priority-inheriting futex fail. */
    int operation = (int)context->uc_mcontext.gregs[REG_RSI] & FUTEX_CMD_MASK;
    bool always_restarts =
        call.number == SYS_futex && operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET;
    if (call.outcome != CALL_RESTARTS || always_restarts ||
        state_in_system_call(call.number) == STATE_RUNNING)
        return;
    context->uc_mcontext.gregs[REG_RIP] += SYSCALL_LENGTH;
    context->uc_mcontext.gregs[REG_RAX] = -EINTR;
}

void fail_call_for_next_signal(ucontext_t *context, struct interrupted_call call)
{
    signal_mask following = call.outcome == CALL_RESTARTS ? signals_to_follow(context) : 0;
    for (; following; following &= following - 1) {
        struct kernel_action action = {0};
        KERNEL(SYS_rt_sigaction, __builtin_ctzll(following) + 1, NULL, &action, sizeof following);
        if (action.handler == SIG_DFL || action.handler == SIG_IGN)
            continue;
        if (!(action.flags & SA_RESTART))
            fail_call(context, call);
        return;
    }
}
