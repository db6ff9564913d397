/* The libc functions that may block. Signal waits are in wrappers/signal_waits.c. */
#include "capture/wrappers/hold.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>

#define PARAMETERS long a, long b, long c, long d, long e, long f
#define ARGUMENTS a, b, c, d, e, f

/* Out of line, so that a wrapper's usual path is a test and a jump. */
#define WRAP_IF(function, version, condition, its_state, its_flags)                                \
    DECLARE_REAL_VERSION(function, version);                                                       \
    __attribute__((noinline)) static long careful_##function(PARAMETERS)                           \
    {                                                                                              \
        return call_with_care(&(struct blocking_call){                                             \
            address_of_real(&real_##function), its_state, its_flags, {ARGUMENTS}});                \
    }                                                                                              \
    EXPORT long wrap_##function(PARAMETERS) __asm__(#function);                                    \
    EXPORT long wrap_##function(PARAMETERS)                                                        \
    {                                                                                              \
        if (__builtin_expect(!real_##function.address || (condition), 0))                          \
            return careful_##function(ARGUMENTS);                                                  \
        return ((any_function *)real_##function.address)(ARGUMENTS);                               \
    }

#define WRAP(function, state) WRAP_IF(function, NULL, call_needs_care(), state, 0)
#define WRAP_SLEEP(function) WRAP_WAIT(function, HOLD_BY_DISARMING | NONZERO_IF_WOKEN)
#define WRAP_WAIT(function, how) WRAP_IF(function, NULL, call_needs_care(), STATE_SLEEP, how)

/* stdio reads through calls that cannot be wrapped. It blocks when its buffer is empty. */
static bool may_block(long stream)
{
    const FILE *file = (const FILE *)stream;
    return file && file->_IO_read_ptr >= file->_IO_read_end && file->_fileno >= 0 &&
           call_needs_care();
}
#define WRAP_STREAM(function, stream) WRAP_IF(function, NULL, may_block(stream), STATE_IO, 0)

static bool waits_for_lock(long command)
{
    return ((int)command == F_SETLKW || (int)command == F_OFD_SETLKW) && call_needs_care();
}

/* A lock that is free costs no system call, and must not start to. */
static inline bool is_taken(long mutex)
{
    return thread_is_careful() &&
           __atomic_load_n(&((pthread_mutex_t *)mutex)->__data.__lock, __ATOMIC_RELAXED) != 0;
}

#define WRAP_LOCK(function, try_function)                                                          \
    DECLARE_REAL(function);                                                                        \
    DECLARE_REAL(try_function);                                                                    \
    __attribute__((noinline)) static int careful_##function(long lock)                             \
    {                                                                                              \
        int result = ((int (*)(long))address_of_real(&real_##try_function))(lock);                 \
        if (result != EBUSY)                                                                       \
            return result;                                                                         \
        return (int)call_with_care(                                                                \
            &(struct blocking_call){address_of_real(&real_##function), STATE_LOCK, 0, {lock}});    \
    }                                                                                              \
    EXPORT int wrap_##function(long lock) __asm__(#function);                                      \
    EXPORT int wrap_##function(long lock)                                                          \
    {                                                                                              \
        if (__builtin_expect(!real_##function.address || thread_is_careful(), 0))                  \
            return careful_##function(lock);                                                       \
        return ((int (*)(long))real_##function.address)(lock);                                     \
    }

/* clang-format off */
WRAP(read, STATE_IO) WRAP(__read_chk, STATE_IO) WRAP(readv, STATE_IO)
WRAP(pread, STATE_IO) WRAP(pread64, STATE_IO) WRAP(__pread_chk, STATE_IO)
WRAP(__pread64_chk, STATE_IO) WRAP(preadv, STATE_IO) WRAP(preadv64, STATE_IO)
WRAP(preadv2, STATE_IO) WRAP(preadv64v2, STATE_IO)
WRAP(write, STATE_IO) WRAP(writev, STATE_IO) WRAP(pwrite, STATE_IO) WRAP(pwrite64, STATE_IO)
WRAP(pwritev, STATE_IO) WRAP(pwritev64, STATE_IO) WRAP(pwritev2, STATE_IO)
WRAP(pwritev64v2, STATE_IO)
WRAP(sendfile, STATE_IO) WRAP(sendfile64, STATE_IO) WRAP(splice, STATE_IO) WRAP(tee, STATE_IO)
WRAP(vmsplice, STATE_IO) WRAP(copy_file_range, STATE_IO)
WRAP(open, STATE_IO) WRAP(open64, STATE_IO) WRAP(openat, STATE_IO) WRAP(openat64, STATE_IO)
WRAP(__open_2, STATE_IO) WRAP(__open64_2, STATE_IO) WRAP(__openat_2, STATE_IO)
WRAP(__openat64_2, STATE_IO) WRAP(creat, STATE_IO) WRAP(creat64, STATE_IO) WRAP(close, STATE_IO)
WRAP(ioctl, STATE_IO) WRAP(tcdrain, STATE_IO) WRAP(getrandom, STATE_IO)
WRAP(fsync, STATE_IO) WRAP(fdatasync, STATE_IO) WRAP(msync, STATE_IO) WRAP(syncfs, STATE_IO)
WRAP(fallocate, STATE_IO) WRAP(fallocate64, STATE_IO) WRAP(posix_fallocate, STATE_IO)
WRAP(posix_fallocate64, STATE_IO) WRAP(aio_suspend, STATE_IO) WRAP(aio_suspend64, STATE_IO)
WRAP(eventfd_read, STATE_IO) WRAP(eventfd_write, STATE_IO)

WRAP(accept, STATE_IO) WRAP(accept4, STATE_IO) WRAP(connect, STATE_IO) WRAP(getaddrinfo, STATE_IO)
WRAP(recv, STATE_IO) WRAP(__recv_chk, STATE_IO) WRAP(recvfrom, STATE_IO)
WRAP(__recvfrom_chk, STATE_IO) WRAP(recvmsg, STATE_IO) WRAP(recvmmsg, STATE_IO)
WRAP(send, STATE_IO) WRAP(sendto, STATE_IO) WRAP(sendmsg, STATE_IO) WRAP(sendmmsg, STATE_IO)
WRAP(msgrcv, STATE_IO) WRAP(msgsnd, STATE_IO) WRAP(mq_receive, STATE_IO)
WRAP(mq_timedreceive, STATE_IO) WRAP(mq_send, STATE_IO) WRAP(mq_timedsend, STATE_IO)

/* With no descriptors to watch, these are ways to sleep. */
WRAP(poll, b ? STATE_IO : STATE_SLEEP) WRAP(__poll_chk, b ? STATE_IO : STATE_SLEEP)
WRAP(select, (int)a ? STATE_IO : STATE_SLEEP) WRAP(epoll_wait, STATE_IO)

WRAP_SLEEP(nanosleep) WRAP_SLEEP(clock_nanosleep) WRAP_SLEEP(usleep) WRAP_SLEEP(sleep)
WRAP_SLEEP(thrd_sleep) WRAP_SLEEP(pause)
WRAP_WAIT(wait, RETURNS_CHILD) WRAP_WAIT(waitpid, RETURNS_CHILD) WRAP_WAIT(waitid, DESCRIBES_CHILD)
WRAP_WAIT(wait3, RETURNS_CHILD) WRAP_WAIT(wait4, RETURNS_CHILD) WRAP(pclose, STATE_SLEEP)

WRAP(flock, STATE_LOCK) WRAP(lockf, STATE_LOCK) WRAP(lockf64, STATE_LOCK)
WRAP_IF(fcntl, NULL, waits_for_lock(b), STATE_LOCK, 0)
WRAP_IF(fcntl64, NULL, waits_for_lock(b), STATE_LOCK, 0)
WRAP(semop, STATE_LOCK) WRAP(semtimedop, STATE_LOCK)
WRAP(sem_wait, STATE_LOCK) WRAP(sem_timedwait, STATE_LOCK) WRAP(sem_clockwait, STATE_LOCK)
WRAP_IF(pthread_cond_wait, "GLIBC_2.3.2", call_needs_care(), STATE_LOCK, 0)
WRAP_IF(pthread_cond_timedwait, "GLIBC_2.3.2", call_needs_care(), STATE_LOCK, 0)
WRAP(pthread_cond_clockwait, STATE_LOCK) WRAP(pthread_barrier_wait, STATE_LOCK)
WRAP(pthread_join, STATE_LOCK) WRAP(pthread_timedjoin_np, STATE_LOCK)
WRAP(pthread_clockjoin_np, STATE_LOCK) WRAP(thrd_join, STATE_LOCK)
WRAP(cnd_wait, STATE_LOCK) WRAP(cnd_timedwait, STATE_LOCK) WRAP(mtx_timedlock, STATE_LOCK)
WRAP(pthread_mutex_timedlock, STATE_LOCK) WRAP(pthread_mutex_clocklock, STATE_LOCK)
WRAP(pthread_rwlock_timedrdlock, STATE_LOCK) WRAP(pthread_rwlock_timedwrlock, STATE_LOCK)
WRAP(pthread_rwlock_clockrdlock, STATE_LOCK) WRAP(pthread_rwlock_clockwrlock, STATE_LOCK)
WRAP_IF(pthread_mutex_lock, NULL, is_taken(a), STATE_LOCK, 0)
WRAP_LOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock)
WRAP_LOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock)
WRAP_IF(mtx_lock, NULL, is_taken(a), STATE_LOCK, 0)

WRAP_STREAM(fgets, c) WRAP_STREAM(fgets_unlocked, c) WRAP_STREAM(__fgets_chk, d)
WRAP_STREAM(__fgets_unlocked_chk, d) WRAP_STREAM(getdelim, d)
WRAP_STREAM(__getdelim, d) WRAP_STREAM(fread, d) WRAP_STREAM(fread_unlocked, d)
WRAP_STREAM(__fread_chk, e) WRAP_STREAM(__fread_unlocked_chk, e) WRAP_STREAM(__uflow, a)
WRAP_STREAM(getc, a) WRAP_STREAM(fgetc, a) WRAP_STREAM(getchar, (long)stdin)
    /* clang-format on */
