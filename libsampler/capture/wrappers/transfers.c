#include "capture/wrappers/transfers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { DESCRIPTOR, DATA, AMOUNT, OFFSET };
enum { MEMORY = 1 << 8, ZERO = MEMORY | 5, FULL = MEMORY | 7, RANDOM, URANDOM }; /* devices */

struct pieces {
    struct iovec *first;
    long count;
};

static int argument_at(const struct blocking_call *call, int position)
{
    return position + !!(call->traits & CALL_BY_NUMBER);
}

/* The kernel has read these, so they can be read. */
static struct pieces pieces_of(const struct blocking_call *call, struct iovec *only)
{
    const long *arguments = &call->arguments[argument_at(call, 0)];
    if (call->traits & CALL_MOVES_VECTOR)
        return (struct pieces){(struct iovec *)arguments[DATA], (int)arguments[AMOUNT]};
    if (call->traits & CALL_MOVES_MESSAGE) {
        const struct msghdr *message = (const struct msghdr *)arguments[DATA];
        return (struct pieces){message->msg_iov, (long)message->msg_iovlen};
    }
    *only = (struct iovec){(void *)arguments[DATA], (size_t)arguments[AMOUNT]};
    return (struct pieces){only, 1};
}

/* Drops the pieces that are done, and returns how much is done of the next. */
static size_t skip_done(struct pieces *pieces, size_t done)
{
    for (; pieces->count > 0 && done >= pieces->first->iov_len; pieces->first++, pieces->count--)
        done -= pieces->first->iov_len;
    return done;
}

/* Other reads return what there is, signal or no signal. */
static bool is_endless_device(long descriptor)
{
    struct stat file = {0};
    return KERNEL(SYS_fstat, descriptor, &file) == 0 && S_ISCHR(file.st_mode) &&
           (file.st_rdev == ZERO || (file.st_rdev >= FULL && file.st_rdev <= URANDOM));
}

bool is_terminal_stream(int descriptor)
{
    static enum { NOT_ASKED, TERMINAL, OTHER } kinds[STDERR_FILENO + 1];
    if (kinds[descriptor] == NOT_ASKED && sampler.running) {
        struct stat file = {0};
        KERNEL(SYS_fstat, descriptor, &file);
        kinds[descriptor] =
            S_ISCHR(file.st_mode) && file.st_rdev >> 8 != MEMORY >> 8 ? TERMINAL : OTHER;
    }
    return kinds[descriptor] == TERMINAL;
}

bool transfer_is_unfinished(const struct blocking_call *call, long moved)
{
    const long most_moved_by_one_call = INT32_MAX & -(long)page_size();
    struct iovec only;
    struct pieces pieces = pieces_of(call, &only);
    skip_done(&pieces, moved);
    return pieces.count > 0 && moved < most_moved_by_one_call &&
           (!(call->traits & CALL_READS) ||
            is_endless_device(call->arguments[argument_at(call, DESCRIPTOR)]));
}

DECLARE_REAL(ppoll);

/* A write to a connection that has moved something leaves an error for the next call. One that has
 * not takes it, so the rest must not start by waiting. False if the first would have ended by now.
 */
static bool await_room(int descriptor)
{
    if (is_forbidden(SYS_ppoll))
        return true;
    long flags = KERNEL(SYS_fcntl, descriptor, F_GETFL);
    if (flags < 0 || flags & O_NONBLOCK)
        return flags < 0;
    struct timeval limit = {0};
    KERNEL(SYS_getsockopt, descriptor, SOL_SOCKET, SO_SNDTIMEO, &limit, &(socklen_t){sizeof limit});
    struct timespec timeout = {limit.tv_sec, limit.tv_usec * 1000};
    struct pollfd room = {descriptor, POLLOUT, 0};
    return REAL(ppoll)(&room, 1, limit.tv_sec || limit.tv_usec ? &timeout : NULL, NULL) > 0 &&
           !(room.revents & POLLHUP);
}

/* Nor does such a write raise SIGPIPE once its socket is shut down. Polling a local socket does not
 * show that, and would wait for ever. */
static bool would_go_on(int descriptor)
{
    int domain = AF_UNSPEC;
    KERNEL(SYS_getsockopt, descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
    if (domain != AF_UNIX && domain != AF_INET && domain != AF_INET6)
        return true;
    return (domain == AF_UNIX || await_room(descriptor)) &&
           KERNEL(SYS_sendto, descriptor, "", 0, MSG_NOSIGNAL | MSG_DONTWAIT) != -EPIPE;
}

/* Makes the call again for those pieces. Returns what it moved, or 0. */
static long move(const struct blocking_call *call, struct pieces pieces, long moved_before)
{
    struct blocking_call rest = *call;
    long *arguments = &rest.arguments[argument_at(call, 0)];
    if (!would_go_on((int)arguments[DESCRIPTOR]) ||
        __atomic_load_n(&this_thread.thread->calls.mark.was_ended, __ATOMIC_RELAXED))
        return 0;
    /* Control data went with the first byte. */
    struct msghdr message = {.msg_iov = pieces.first, .msg_iovlen = pieces.count};
    if (call->traits & CALL_MOVES_MESSAGE) {
        arguments[DATA] = (long)&message;
    } else {
        bool is_vector = call->traits & CALL_MOVES_VECTOR;
        arguments[DATA] = is_vector ? (long)pieces.first : (long)pieces.first->iov_base;
        arguments[AMOUNT] = is_vector ? pieces.count : (long)pieces.first->iov_len;
    }
    if (call->traits & CALL_AT_OFFSET && arguments[OFFSET] >= 0)
        arguments[OFFSET] += moved_before;
    long moved = call_plainly(&rest);
    return moved > 0 ? moved : 0;
}

long transfer_finish(const struct blocking_call *call, long moved)
{
    struct iovec only;
    struct pieces pieces = pieces_of(call, &only);
    size_t done = skip_done(&pieces, moved);
    if (pieces.count == 0)
        return moved;
    struct iovec begun = {(char *)pieces.first->iov_base + done, pieces.first->iov_len - done};
    long more = move(call, (struct pieces){&begun, 1}, moved);
    moved += more;
    if ((size_t)more < begun.iov_len || pieces.count == 1)
        return moved;
    return moved + move(call, (struct pieces){pieces.first + 1, pieces.count - 1}, moved);
}
