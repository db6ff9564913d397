#include "api/sampler/locks.h"

#include "capture/linking/binding.h"
#include "capture/process/session.h"

#include <pthread.h>

static pthread_mutex_t locks[API_LOCKS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

struct held_lock api_lock(enum api_lock which)
{
    struct held_lock lock = {.which = which};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &lock.cancel_state);
    pthread_mutex_lock(&locks[which]);
    return lock;
}

void api_unlock(const struct held_lock *lock)
{
    pthread_mutex_unlock(&locks[lock->which]);
    pthread_setcancelstate(lock->cancel_state, NULL);
}

static void lock_all(void)
{
    session_hold_signals();
    for (int which = 0; which < API_LOCKS; which++)
        pthread_mutex_lock(&locks[which]);
}

static void unlock_all(void)
{
    for (int which = 0; which < API_LOCKS; which++)
        pthread_mutex_unlock(&locks[which]);
    session_release_signals();
}

/* Unlocking would cost the child a page fault in libc. */
static void reset_all(void)
{
    for (int which = 0; which < API_LOCKS; which++)
        locks[which] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    session_release_signals();
}

/* On first use would be too late for a fork that has begun by then. The session's handlers come
 * first, so that they run with the locks held. */
__attribute__((constructor)) static void watch_forks(void)
{
    if (!bind_symbols())
        return;
    session_watch_forks();
    pthread_atfork(lock_all, unlock_all, reset_all);
}
