/* The program's ways to send SIGPROF to one of its threads.
 *
 * The kernel drops such a signal if one of ours is pending there. So the sender marks the thread
 * and then sends one of ours, and whichever SIGPROF arrives first delivers the program's. */
#include "capture/handler/handler.h"
#include "capture/handler/program_signal.h"
#include "capture/linking/real.h"
#include "capture/threads/thread_pool.h"

#include <pthread.h>

DECLARE_REAL(raise);
DECLARE_REAL(tgkill);
DECLARE_REAL(pthread_kill);

static bool sent_by_mark(pthread_t handle, int signal)
{
    /* Without a handler, the signal may be meant for a sigwait or a signalfd. */
    bool ends_in_handler = program_handles_sigprof() ||
                           (handle == pthread_self() && !this_thread.blocked_with_sigprof);
    if (signal != SIGPROF || !handle || !sampler.running || !ends_in_handler || in_vfork_child())
        return false;
    LOCK_THREAD_POOL();
    FOR_EACH_THREAD(thread) {
        if (thread->handle != handle)
            continue;
        __atomic_store_n(&thread->sent_sigprof, true, __ATOMIC_RELEASE);
        send_own_signal(thread);
        return true;
    }
    return false;
}

/* 0 if it is not known. */
static pthread_t handle_of(int tid)
{
    LOCK_THREAD_POOL();
    const struct thread *thread = thread_pool_find(tid);
    return thread ? thread->handle : 0;
}

EXPORT int raise(int signal)
{
    return sent_by_mark(pthread_self(), signal) ? 0 : REAL(raise)(signal);
}

EXPORT int tgkill(pid_t pid, pid_t tid, int signal)
{
    return signal == SIGPROF && pid == sampler.pid && sent_by_mark(handle_of(tid), signal)
               ? 0
               : REAL(tgkill)(pid, tid, signal);
}

EXPORT int pthread_kill(pthread_t handle, int signal)
{
    return sent_by_mark(handle, signal) ? 0 : REAL(pthread_kill)(handle, signal);
}
