/* Mutexes, read-write locks and conditions. None of these calls ever fails for a signal. In wall
 * mode they also keep track of who holds each lock. */
#include "capture/threads/threads.h"
#include "capture/wrappers/calls.h"

#include <pthread.h>

/* NULL unless the caller is sampled on the wall clock. */
static inline struct held_locks *tracked_locks(void)
{
    struct thread *thread = sampler.plan.wall ? this_thread.thread : NULL;
    return thread ? &thread->locks : NULL;
}

/* A mutex that is free costs no system call, and is not worth a mark. */
static inline bool is_taken(long mutex)
{
    return __atomic_load_n(&((pthread_mutex_t *)mutex)->__data.__lock, __ATOMIC_RELAXED) != 0;
}

static long take(const struct real_function *real, enum lock_use use, bool may_wait, long lock,
                 long b, long c)
{
    struct blocking_call call = {address_of_real(real), CALL_LOCKS, {lock, b, c}};
    struct held_locks *locks = tracked_locks();
    if (locks && may_wait)
        locks->awaited = lock_mark(lock, use);
    long result = may_wait ? call_blocking(&call) : call_plainly(&call);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (locks) {
        locks->awaited = 0;
        if ((int)result == 0)
            held_locks_add(locks, lock);
    }
    return result;
}

/* Whatever the clock is by now, so that none stays on the list. */
static inline bool forget(long lock)
{
    struct thread *thread = this_thread.thread;
    return thread && held_locks_remove(&thread->locks, lock);
}

static long await_condition(struct blocking_call *call)
{
    long mutex = call->arguments[1];
    bool was_held = forget(mutex);
    long result = call_blocking(call);
    if (was_held && this_thread.thread)
        held_locks_add(&this_thread.thread->locks, mutex);
    return result;
}

/* In CPU mode, a lock that is free is only two tests and a jump away. */
#define WRAP_TAKING(function, use, may_wait)                                                       \
    DECLARE_REAL(function);                                                                        \
    EXPORT long wrap_##function(long a, long b, long c) __asm__(#function);                        \
    EXPORT long wrap_##function(long a, long b, long c)                                            \
    {                                                                                              \
        const bool waits = (may_wait);                                                             \
        if (__builtin_expect(waits || sampler.plan.wall || !real_##function.address, 0))           \
            return take(&real_##function, use, waits, a, b, c);                                    \
        return ((long (*)(long, long, long))real_##function.address)(a, b, c);                     \
    }
#define WRAP_MUTEX(function) WRAP_TAKING(function, LOCK_MUTEX_AWAITED, is_taken(a))
#define WRAP_RWLOCK(function) WRAP_TAKING(function, LOCK_RWLOCK_AWAITED, true)
#define WRAP_TRY(function) WRAP_TAKING(function, LOCK_HELD, false)

#define WRAP_UNLOCK(function)                                                                      \
    DECLARE_REAL(function);                                                                        \
    EXPORT int wrap_##function(long lock) __asm__(#function);                                      \
    EXPORT int wrap_##function(long lock)                                                          \
    {                                                                                              \
        forget(lock);                                                                              \
        return ((int (*)(long))address_of_real(&real_##function))(lock);                           \
    }
#define WRAP_CONDITION(function) WRAP_AS(function, CALL_LOCKS, await_condition(&call))

WRAP_MUTEX(pthread_mutex_lock)
WRAP_MUTEX(pthread_mutex_timedlock)
WRAP_MUTEX(pthread_mutex_clocklock)
WRAP_MUTEX(mtx_lock)
WRAP_MUTEX(mtx_timedlock)
WRAP_RWLOCK(pthread_rwlock_rdlock)
WRAP_RWLOCK(pthread_rwlock_wrlock)
WRAP_RWLOCK(pthread_rwlock_timedrdlock)
WRAP_RWLOCK(pthread_rwlock_timedwrlock)
WRAP_RWLOCK(pthread_rwlock_clockrdlock)
WRAP_RWLOCK(pthread_rwlock_clockwrlock)
WRAP_TRY(pthread_mutex_trylock)
WRAP_TRY(mtx_trylock)
WRAP_TRY(pthread_rwlock_tryrdlock)
WRAP_TRY(pthread_rwlock_trywrlock)
WRAP_UNLOCK(pthread_mutex_unlock)
WRAP_UNLOCK(mtx_unlock)
WRAP_UNLOCK(pthread_rwlock_unlock)
WRAP_CONDITION(pthread_cond_wait)
WRAP_CONDITION(pthread_cond_timedwait)
WRAP_CONDITION(pthread_cond_clockwait)
WRAP_CONDITION(cnd_wait)
WRAP_CONDITION(cnd_timedwait)
