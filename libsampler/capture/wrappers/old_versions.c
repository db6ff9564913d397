/* The old posix_spawn and posix_spawnp are in exec.c. */
#include "capture/wrappers/old_versions.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#if HAS_LIBC_BEFORE_2_17
DECLARE_REAL(pthread_cond_wait);
DECLARE_OLD_VERSION(pthread_cond_wait);
EXPORT int old_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return (REAL_OLD(pthread_cond_wait) ?: pthread_cond_wait)(condition, mutex);
}

DECLARE_REAL(pthread_cond_timedwait);
DECLARE_OLD_VERSION(pthread_cond_timedwait);
EXPORT int old_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                      const struct timespec *deadline)
{
    return (REAL_OLD(pthread_cond_timedwait) ?: pthread_cond_timedwait)(condition, mutex, deadline);
}

/* Today's function, as it was named while it lived in librt. */
EXPORT_VERSION(librt_timer_create, timer_create, "GLIBC_2.3.3");
EXPORT int librt_timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    return timer_create(clock, event, timer);
}
#endif

DECLARE_REAL(timer_create);
DECLARE_OLD_VERSION(timer_create);
EXPORT int old_timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    return (REAL_OLD(timer_create) ?: timer_create)(clock, event, timer);
}

/* It differs only in failing for a thread that has ended. */
DECLARE_REAL(pthread_kill);
DECLARE_OLD_VERSION(pthread_kill);
EXPORT int old_pthread_kill(pthread_t thread, int signal)
{
    __typeof__(pthread_kill) *old = REAL_OLD(pthread_kill);
    if (old && signal != SIGPROF)
        return old(thread, signal);
    return (old ? old(thread, 0) : 0) ?: pthread_kill(thread, signal);
}
