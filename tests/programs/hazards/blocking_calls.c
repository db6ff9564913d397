/* Every call that signal(7) says a handler can cut short, each made right after a burst of work and
 * left to wait. Build it fortified too. Prints the calls that were disturbed. */
#include "scenario.h"
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <threads.h>

enum { ROUNDS = 4, WAIT_MS = 2, WAIT_US = WAIT_MS * 1000, WAIT_NS = WAIT_US * 1000 };
static const struct timespec wait_time = {0, WAIT_NS};
static char big[1 << 20];
static volatile size_t one = 1; /* unknown to the compiler, so that fortified calls stay so */
static struct iovec vector = {big, 1};
static struct mmsghdr message = {.msg_hdr = {.msg_iov = &vector, .msg_iovlen = 1}};
static int disturbed;

static void judge(bool ok, int64_t start, int64_t least_ns, const char *call)
{
    if (ok && clock_ns(CLOCK_MONOTONIC) - start >= least_ns)
        return;
    printf("disturbed, errno %d: %s\n", errno, call);
    disturbed++;
}

#define CHECK(ok, least_ns)                                                                        \
    for (int round = 0; round < ROUNDS; round++) {                                                 \
        work(MS / 2);                                                                              \
        int64_t start = clock_ns(CLOCK_MONOTONIC);                                                 \
        judge(ok, start, least_ns, #ok);                                                           \
    }
#define FAILS(call, error) CHECK((call) == -1 && errno == (error), 0)

static struct timespec *soon(void)
{
    static struct timespec at;
    int64_t ns = clock_ns(CLOCK_REALTIME) + WAIT_NS;
    at = (struct timespec){ns / 1000000000, ns % 1000000000};
    return &at;
}

static int with_timeouts(int socket)
{
    const struct timeval limit = {0, WAIT_US};
    REQUIRE(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
    REQUIRE(setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0);
    return socket;
}

/* It has nothing to read and no room to write. */
static int stuck_socket(void)
{
    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    while (send(pair[0], big, 4096, MSG_DONTWAIT) > 0) {
    }
    return with_timeouts(pair[0]);
}

static void check_sleeps(void)
{
    sigset_t usr1 = only(SIGUSR1);
    struct epoll_event event;
    struct pollfd nothing[1] = {{-1, 0, 0}};
    int epoll = epoll_create1(0), word = 0;
    CHECK(nanosleep(&wait_time, NULL) == 0, WAIT_NS)
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, 0, &wait_time, NULL) == 0, WAIT_NS)
    CHECK(thrd_sleep(&wait_time, NULL) == 0, WAIT_NS)
    CHECK(usleep(WAIT_US) == 0, WAIT_NS)
    CHECK(poll(nothing, one, WAIT_MS) == 0, WAIT_NS)
    CHECK(ppoll(nothing, one, &wait_time, &usr1) == 0, WAIT_NS)
    CHECK(ppoll(nothing, one, &wait_time, NULL) == 0, WAIT_NS)
    CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, WAIT_US}) == 0, WAIT_NS)
    CHECK(pselect(0, NULL, NULL, NULL, &wait_time, &usr1) == 0, WAIT_NS)
    CHECK(epoll_wait(epoll, &event, 1, WAIT_MS) == 0, WAIT_NS)
    CHECK(epoll_pwait(epoll, &event, 1, WAIT_MS, &usr1) == 0, WAIT_NS)
    CHECK(epoll_pwait2(epoll, &event, 1, &wait_time, &usr1) == 0, WAIT_NS)
    CHECK(syscall(SYS_ppoll, NULL, 0, &(struct timespec){0, WAIT_NS}, &usr1, 8) == 0, WAIT_NS)
    FAILS(sigtimedwait(&usr1, NULL, &wait_time), EAGAIN)
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &wait_time), ETIMEDOUT)

    aio_context_t context = 0;
    struct io_event completion;
    REQUIRE(syscall(SYS_io_setup, 1, &context) == 0);
    CHECK(syscall(SYS_io_getevents, context, 1, 1, &completion, &wait_time) == 0, WAIT_NS)
}

static void check_sockets(void)
{
    int stuck = stuck_socket();
    FAILS(read(stuck, big, one), EAGAIN)
    FAILS(readv(stuck, &vector, 1), EAGAIN)
    FAILS(preadv2(stuck, &vector, 1, -1, 0), EAGAIN)
    FAILS(recv(stuck, big, one, 0), EAGAIN)
    FAILS(recvfrom(stuck, big, one, 0, NULL, NULL), EAGAIN)
    FAILS(recvmsg(stuck, &message.msg_hdr, 0), EAGAIN)
    FAILS(recvmmsg(stuck, &message, 1, 0, NULL), EAGAIN)
    FAILS(write(stuck, big, 1), EAGAIN)
    FAILS(writev(stuck, &vector, 1), EAGAIN)
    FAILS(pwritev2(stuck, &vector, 1, -1, 0), EAGAIN)
    FAILS(send(stuck, big, 1, 0), EAGAIN)
    FAILS(sendto(stuck, big, 1, 0, NULL, 0), EAGAIN)
    FAILS(sendmsg(stuck, &message.msg_hdr, 0), EAGAIN)
    FAILS(sendmmsg(stuck, &message, 1, 0), EAGAIN)
    int self = open("/proc/self/exe", O_RDONLY);
    FAILS(sendfile(stuck, self, NULL, 1), EAGAIN)

    const struct sockaddr_un name = {AF_UNIX, "listener"};
    const struct sockaddr *address = (const struct sockaddr *)&name;
    int listener = with_timeouts(socket(AF_UNIX, SOCK_STREAM, 0));
    REQUIRE(bind(listener, address, sizeof name) == 0 && listen(listener, 0) == 0);
    FAILS(accept(listener, NULL, NULL), EAGAIN)
    FAILS(accept4(listener, NULL, NULL, 0), EAGAIN)
    REQUIRE(connect(socket(AF_UNIX, SOCK_STREAM, 0), address, sizeof name) == 0);
    FAILS(connect(with_timeouts(socket(AF_UNIX, SOCK_STREAM, 0)), address, sizeof name), EAGAIN)
    unlink(name.sun_path);
}

static void check_stdio(void)
{
    FILE *in = fdopen(stuck_socket(), "r"), *out = fdopen(stuck_socket(), "w");
    char word[8], *line = NULL;
    size_t size = 0;
    setvbuf(out, NULL, _IONBF, 0);
    CHECK((clearerr(in), !fgets(word, one + 1, in)) && errno == EAGAIN, 0)
    CHECK(fread(word, 1, one, in) == 0 && errno == EAGAIN, 0)
    FAILS(getc(in), EAGAIN)
    FAILS(getc_unlocked(in), EAGAIN)
    FAILS((clearerr(in), getline(&line, &size, in)), EAGAIN)
    FAILS(fscanf(in, "%7s", word), EAGAIN)
    FAILS(fputs("text", out), EAGAIN)
    FAILS(fprintf(out, "%zu", size), EAGAIN)
    CHECK(fwrite(big, 1, 100, out) == 0 && errno == EAGAIN, 0)
}

static void check_ipc(void)
{
    sem_t never;
    sem_init(&never, 0, 0);
    FAILS(sem_timedwait(&never, soon()), ETIMEDOUT)
    FAILS(sem_clockwait(&never, CLOCK_REALTIME, soon()), ETIMEDOUT)
    int semaphore = semget(IPC_PRIVATE, 1, 0600);
    FAILS(semtimedop(semaphore, &(struct sembuf){0, -1, 0}, 1, &wait_time), EAGAIN)
    semctl(semaphore, 0, IPC_RMID);
}

/* These wait for a helper, which acts a moment after it is asked to. */
static void *act_later(void *action)
{
    usleep(WAIT_US);
    ((void (*)(void))action)();
    return NULL;
}

#define CHECK_WOKEN(action, ok)                                                                    \
    for (int round = 0; round < ROUNDS; round++) {                                                 \
        pthread_t helper = start_thread(act_later, action);                                        \
        judge(ok, 0, 0, #ok);                                                                      \
        pthread_join(helper, NULL);                                                                \
    }

static int queue, semaphore, pipe_ends[2], pair[2];
static pthread_t main_thread;
static volatile sig_atomic_t alarms;
static struct {
    long type;
    char text[4096];
} mail = {1, ""};

static void send_mail(void)
{
    msgsnd(queue, &mail, 1, 0);
}

static void post(void)
{
    semop(semaphore, &(struct sembuf){0, 1, 0}, 1);
}

static void drain_pipe(void)
{
    char sink[4096];
    for (size_t left = sizeof big; left > 0;)
        left -= read(pipe_ends[0], sink, sizeof sink);
}

static void send_in_halves(void)
{
    REQUIRE(write(pair[1], big, 100) == 100 && usleep(WAIT_US) == 0 &&
            write(pair[1], big, 100) == 100);
}

static void count_alarm(int signal)
{
    alarms += signal == SIGALRM;
}

static void send_alarm(void)
{
    pthread_kill(main_thread, SIGALRM);
}

static void check_waits(void)
{
    sigset_t alarm_only = only(SIGALRM), none;
    sigemptyset(&none);
    queue = msgget(IPC_PRIVATE, 0600);
    semaphore = semget(IPC_PRIVATE, 1, 0600);
    main_thread = pthread_self();
    REQUIRE(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    FILE *piped = fdopen(pipe_ends[1], "w");
    struct iovec halves[] = {{big, sizeof big / 2}, {big, sizeof big / 2}};
    char received[200];
    CHECK_WOKEN(send_mail, msgrcv(queue, &mail, 1, 0, 0) == 1)
    CHECK_WOKEN(post, semop(semaphore, &(struct sembuf){0, -1, 0}, 1) == 0)
    CHECK_WOKEN(drain_pipe, write(pipe_ends[1], big, sizeof big) == sizeof big)
    CHECK_WOKEN(drain_pipe, writev(pipe_ends[1], halves, 2) == sizeof big)
    CHECK_WOKEN(drain_pipe, fwrite(big, sizeof big, 1, piped) == 1 && fflush(piped) == 0)
    CHECK_WOKEN(send_in_halves, recv(pair[0], received, 200 * one, MSG_WAITALL) == 200)
    handle(SIGALRM, count_alarm, 0);
    sigprocmask(SIG_BLOCK, &alarm_only, NULL);
    CHECK_WOKEN(send_alarm, sigsuspend(&none) == -1 && alarms == round + 1)
    CHECK_WOKEN(send_alarm, sigwaitinfo(&alarm_only, NULL) == SIGALRM)
    msgctl(queue, IPC_RMID, NULL);
    semctl(semaphore, 0, IPC_RMID);
    CHECK(getrandom(big, sizeof big, 0) == sizeof big, 0)
}

static void check_timed_calls(void)
{
    check_sleeps();
    check_sockets();
    check_stdio();
    check_ipc();
    fflush(stdout);
}

SCENARIO(all)
{
    check_timed_calls();
    check_waits();
    fflush(stdout);
    REQUIRE(sleep(1) == 0 && disturbed == 0);
}

/* Shows that the checks can fail. */
SCENARIO(under_a_plain_timer)
{
    handle(SIGALRM, count_alarm, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    check_timed_calls();
    REQUIRE(disturbed == 0);
}
