/* The ways to fork that skip pthread_atfork's handlers, and to end that skip exit's. */
#include "capture/linking/real.h"
#include "capture/process/session.h"
#include "capture/process/startup.h"
#include "capture/threads/threads.h"

#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

DECLARE_REAL(_Fork);
DECLARE_REAL(clone);
DECLARE_REAL(_exit);

EXPORT pid_t _Fork(void)
{
    session_before_fork();
    pid_t pid = REAL(_Fork)();
    session_after_fork(pid == 0);
    return pid;
}

struct clone_start {
    int (*function)(void *);
    void *argument;
};

/* The child has a copy of its parent's stack, where `argument` points. */
static int begin_process(void *argument)
{
    const struct clone_start *start = argument;
    session_after_fork(true);
    return start->function(start->argument);
}

EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
    va_list more;
    va_start(more, argument);
    void *parent_tid = va_arg(more, void *), *tls = va_arg(more, void *);
    void *child_tid = va_arg(more, void *);
    va_end(more);

    if (function && !(flags & (CLONE_VM | CLONE_SETTLS))) {
        struct clone_start start = {function, argument};
        session_before_fork();
        int pid = REAL(clone)(begin_process, stack, flags, &start, parent_tid, tls, child_tid);
        session_after_fork(false);
        return pid;
    }
    struct thread *thread = thread_adopt_caller();
    if (thread && !(flags & (CLONE_SETTLS | CLONE_VFORK)))
        thread->lends_tls = true;
    int tid = REAL(clone)(function, stack, flags, argument, parent_tid, tls, child_tid);
    if (tid > 0 && (flags & CLONE_THREAD))
        thread_adopt_other(tid);
    return tid;
}

EXPORT void _exit(int status)
{
    startup_end_process(status);
    REAL(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
