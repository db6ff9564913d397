/* The libc functions that may block. See also locks.c and signal_waits.c. */
#include "capture/process/exit_notice.h"
#include "capture/wrappers/calls.h"
#include "capture/wrappers/transfers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum {
    READ = CALL_INPUT | CALL_MOVES_BYTES,
    READ_VECTOR = CALL_INPUT | CALL_MOVES_VECTOR,
    WRITE = CALL_OUTPUT | CALL_MOVES_BYTES,
    WRITE_VECTOR = CALL_OUTPUT | CALL_MOVES_VECTOR,
    AT = CALL_AT_OFFSET,
    OPEN = CALL_DOES_IO | CALL_REPEATABLE | CALL_SELDOM_WAITS,
    WAIT_FOR_LOCK = CALL_LOCKS | CALL_REPEATABLE,
    MASKED_IO = CALL_DOES_IO | CALL_MASKED,
    BRIEF_MASKED_IO = MASKED_IO | CALL_SELDOM_WAITS,
    LONGEST_UNBROKEN_RANDOM = 256,
};

static unsigned receiving(long flags)
{
    return flags & MSG_WAITALL ? MASKED_IO : CALL_INPUT;
}

/* A signal ends only a write that waits. */
static unsigned writing(unsigned traits, bool never_waits)
{
    return never_waits ? CALL_OUTPUT : traits;
}

/* What a driver does about a signal is its own affair. */
static unsigned controlling(unsigned request)
{
    bool is_query = request == FIONREAD || request == FIONBIO || request == FIOCLEX ||
                    request == FIONCLEX || request == TCGETS || request == TIOCGWINSZ;
    return is_query ? OPEN : MASKED_IO;
}

/* With no descriptors to watch, these are ways to sleep. */
static unsigned polling(long descriptors)
{
    return CALL_REPEATABLE | (descriptors ? CALL_DOES_IO : CALL_SLEEPS);
}

__attribute__((always_inline)) static inline long poll_for_ms(struct blocking_call *call,
                                                              int argument)
{
    return (int)call->arguments[argument] > 0 ? call_polling(call, argument, 0)
                                              : call_blocking(call);
}

/* In wall mode, the last wait of a child that was killed ends when its parent finds it dead. */
static long wait_for_child(struct blocking_call *call, bool describes_child)
{
    long result = call_blocking(call);
    const siginfo_t *child = (const siginfo_t *)call->arguments[2];
    if (sampler.running && sampler.plan.wall)
        exit_notice_for_child(!describes_child        ? (int)result
                              : !(int)result && child ? child->si_pid
                                                      : 0);
    return result;
}
#define WRAP_WAIT(function, describes_child)                                                       \
    WRAP_AS(function, CALL_SLEEPS | CALL_REPEATABLE, wait_for_child(&call, describes_child))

/* stdio reads through calls that cannot be wrapped. It blocks when its buffer is empty. */
static bool may_block(long stream)
{
    const FILE *file = (const FILE *)stream;
    return file && file->_IO_read_ptr >= file->_IO_read_end && file->_fileno >= 0;
}
#define WRAP_STREAM(function, stream) WRAP_IF(function, CALL_DOES_IO, may_block(stream))

static bool waits_for_lock(long command)
{
    return (int)command == F_SETLKW || (int)command == F_OFD_SETLKW;
}

/* clang-format off */
WRAP(read, READ) WRAP(__read_chk, READ) WRAP(readv, READ_VECTOR)
WRAP(pread, READ | AT) WRAP(pread64, READ | AT) WRAP(__pread_chk, READ | AT)
WRAP(__pread64_chk, READ | AT) WRAP(preadv, READ_VECTOR | AT) WRAP(preadv64, READ_VECTOR | AT)
WRAP(preadv2, READ_VECTOR | AT) WRAP(preadv64v2, READ_VECTOR | AT)
WRAP(write, traits_of_write(a, WRITE)) WRAP(writev, traits_of_write(a, WRITE_VECTOR))
WRAP(pwrite, WRITE | AT) WRAP(pwrite64, WRITE | AT)
WRAP(pwritev, WRITE_VECTOR | AT) WRAP(pwritev64, WRITE_VECTOR | AT)
WRAP(pwritev2, writing(WRITE_VECTOR | AT, e & RWF_NOWAIT))
WRAP(pwritev64v2, writing(WRITE_VECTOR | AT, e & RWF_NOWAIT))
WRAP(eventfd_read, CALL_INPUT) WRAP(eventfd_write, CALL_OUTPUT)
WRAP(open, OPEN) WRAP(open64, OPEN) WRAP(openat, OPEN) WRAP(openat64, OPEN)
WRAP(__open_2, OPEN) WRAP(__open64_2, OPEN) WRAP(__openat_2, OPEN) WRAP(__openat64_2, OPEN)
WRAP(creat, OPEN) WRAP(creat64, OPEN)
WRAP(ioctl, controlling(b)) WRAP(tcdrain, CALL_INPUT)
WRAP(getrandom, b > LONGEST_UNBROKEN_RANDOM ? BRIEF_MASKED_IO : OPEN)
WRAP(sendfile, MASKED_IO) WRAP(sendfile64, MASKED_IO) WRAP(splice, MASKED_IO) WRAP(tee, MASKED_IO)
WRAP(vmsplice, MASKED_IO) WRAP(copy_file_range, BRIEF_MASKED_IO)
/* A signal can make the last close drop what a terminal or a FUSE file has not written yet. */
WRAP(close, BRIEF_MASKED_IO) WRAP(fclose, BRIEF_MASKED_IO)
WRAP(fsync, MASKED_IO) WRAP(fdatasync, MASKED_IO) WRAP(msync, MASKED_IO) WRAP(syncfs, MASKED_IO)
WRAP(fallocate, BRIEF_MASKED_IO) WRAP(fallocate64, BRIEF_MASKED_IO)
WRAP(posix_fallocate, BRIEF_MASKED_IO) WRAP(posix_fallocate64, BRIEF_MASKED_IO)
WRAP(aio_suspend, MASKED_IO) WRAP(aio_suspend64, MASKED_IO)

WRAP(accept, CALL_INPUT) WRAP(accept4, CALL_INPUT) WRAP(connect, MASKED_IO)
WRAP(getaddrinfo, MASKED_IO)
WRAP(recv, receiving(d)) WRAP(__recv_chk, receiving(e)) WRAP(recvfrom, receiving(d))
WRAP(__recvfrom_chk, receiving(e)) WRAP(recvmsg, receiving(c)) WRAP(recvmmsg, MASKED_IO)
WRAP(send, writing(WRITE, d & MSG_DONTWAIT)) WRAP(sendto, writing(WRITE, d & MSG_DONTWAIT))
WRAP(sendmsg, writing(CALL_OUTPUT | CALL_MOVES_MESSAGE, c & MSG_DONTWAIT)) WRAP(sendmmsg, MASKED_IO)
WRAP(msgrcv, CALL_INPUT) WRAP(msgsnd, CALL_OUTPUT) WRAP(mq_receive, CALL_INPUT)
WRAP(mq_timedreceive, CALL_INPUT) WRAP(mq_send, CALL_OUTPUT) WRAP(mq_timedsend, CALL_OUTPUT)

WRAP_AS(poll, polling(b), poll_for_ms(&call, 2)) WRAP_AS(__poll_chk, polling(b), poll_for_ms(&call, 2))
WRAP_AS(epoll_wait, CALL_INPUT, poll_for_ms(&call, 3))
/* It leaves the time that remains in its time-out. */
WRAP(select, polling((int)a))

WRAP(nanosleep, CALL_TIMED_SLEEP) WRAP(clock_nanosleep, CALL_TIMED_SLEEP)
WRAP(usleep, CALL_TIMED_SLEEP) WRAP(sleep, CALL_TIMED_SLEEP) WRAP(thrd_sleep, CALL_TIMED_SLEEP)
WRAP(pause, CALL_TIMED_SLEEP)
WRAP_WAIT(wait, false) WRAP_WAIT(waitpid, false) WRAP_WAIT(wait3, false) WRAP_WAIT(wait4, false)
WRAP_WAIT(waitid, true) WRAP(pclose, CALL_SLEEPS | CALL_MASKED)

WRAP(flock, WAIT_FOR_LOCK) WRAP(lockf, WAIT_FOR_LOCK) WRAP(lockf64, WAIT_FOR_LOCK)
WRAP_IF(fcntl, WAIT_FOR_LOCK, waits_for_lock(b)) WRAP_IF(fcntl64, WAIT_FOR_LOCK, waits_for_lock(b))
WRAP(semop, WAIT_FOR_LOCK) WRAP(semtimedop, d ? CALL_LOCKS | CALL_MASKED : WAIT_FOR_LOCK)
WRAP(sem_wait, WAIT_FOR_LOCK) WRAP(sem_timedwait, WAIT_FOR_LOCK) WRAP(sem_clockwait, WAIT_FOR_LOCK)
WRAP(pthread_barrier_wait, CALL_LOCKS)
WRAP(pthread_join, CALL_LOCKS) WRAP(pthread_timedjoin_np, CALL_LOCKS)
WRAP(pthread_clockjoin_np, CALL_LOCKS) WRAP(thrd_join, CALL_LOCKS)

WRAP_STREAM(fgets, c) WRAP_STREAM(fgets_unlocked, c) WRAP_STREAM(__fgets_chk, d)
WRAP_STREAM(__fgets_unlocked_chk, d) WRAP_STREAM(getdelim, d)
WRAP_STREAM(__getdelim, d) WRAP_STREAM(fread, d) WRAP_STREAM(fread_unlocked, d)
WRAP_STREAM(__fread_chk, e) WRAP_STREAM(__fread_unlocked_chk, e) WRAP_STREAM(__uflow, a)
WRAP_STREAM(getc, a) WRAP_STREAM(fgetc, a) WRAP_STREAM(getchar, (long)stdin)
    /* clang-format on */
