/* Mutexes and read-write locks. None of these calls ever fails for a signal. */
#include "capture/wrappers/calls.h"

#include <pthread.h>

/* A lock that is free costs no system call, and is not worth a mark. */
static inline bool is_taken(long mutex)
{
    return __atomic_load_n(&((pthread_mutex_t *)mutex)->__data.__lock, __ATOMIC_RELAXED) != 0;
}

/* clang-format off */
WRAP_IF(pthread_mutex_lock, CALL_LOCKS, is_taken(a))
WRAP_IF(mtx_lock, CALL_LOCKS, is_taken(a))
WRAP(pthread_mutex_timedlock, CALL_LOCKS) WRAP(pthread_mutex_clocklock, CALL_LOCKS)
WRAP(mtx_timedlock, CALL_LOCKS)
WRAP(pthread_rwlock_rdlock, CALL_LOCKS) WRAP(pthread_rwlock_wrlock, CALL_LOCKS)
WRAP(pthread_rwlock_timedrdlock, CALL_LOCKS) WRAP(pthread_rwlock_timedwrlock, CALL_LOCKS)
WRAP(pthread_rwlock_clockrdlock, CALL_LOCKS) WRAP(pthread_rwlock_clockwrlock, CALL_LOCKS)
    /* clang-format on */
