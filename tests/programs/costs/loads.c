/* Fixed loads for measuring what sampling costs. Each prints one number. */
#include "../hazards/scenario.h"
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>

enum { SLICES = 5, THREADS = 1000, CHEAP_CALLS = 100000 };

/* The quickest of several slices, in nanoseconds: noise only ever adds. */
static void print_best_time(void (*slice)(void))
{
    int64_t best = INT64_MAX;
    for (int i = 0; i < SLICES; i++) {
        int64_t start = clock_ns(CLOCK_MONOTONIC);
        slice();
        int64_t took = clock_ns(CLOCK_MONOTONIC) - start;
        best = took < best ? took : best;
    }
    printf("%lld\n", (long long)best);
}

static void multiply(void)
{
    static volatile uint64_t result = 1;
    uint64_t state = result;
    for (int i = 0; i < 40000000; i++)
        state = state * 6364136223846793005 + (state >> 33);
    result = state;
}

SCENARIO(compute)
{
    print_best_time(multiply);
}

/* The percentage of two seconds that goes in pauses too brief to be another program's turn. */
SCENARIO(paused)
{
    int64_t start = clock_ns(CLOCK_MONOTONIC), paused_ns = 0;
    for (int64_t last = start, now; last - start < 2000 * MS; last = now) {
        now = clock_ns(CLOCK_MONOTONIC);
        paused_ns += now - last > 1000 && now - last < 100000 ? now - last : 0;
    }
    printf("%f\n", 100.0 * (double)paused_ns / (2000 * MS));
}

static void write_nothing(void)
{
    for (int i = 0; i < CHEAP_CALLS; i++)
        REQUIRE(write(STDIN_FILENO, "", 0) <= 0);
}

SCENARIO(cheap_calls)
{
    print_best_time(write_nothing);
}

static void fork_and_wait(void)
{
    for (int i = 0; i < 200; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        require_success_of(child);
    }
}

SCENARIO(forks)
{
    print_best_time(fork_and_wait);
}

static int client;

static void *echo(void *listener)
{
    char request[64];
    int connection = accept(*(int *)listener, NULL, NULL), epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(epoll, EPOLL_CTL_ADD, connection, &event);
    while (epoll_wait(epoll, &event, 1, -1) == 1 && read(connection, request, sizeof request) > 0)
        REQUIRE(write(connection, request, sizeof request) == sizeof request);
    return NULL;
}

static void ask(void)
{
    char text[64] = "";
    for (int i = 0; i < 10000; i++)
        REQUIRE(send(client, text, sizeof text, 0) > 0 && recv(client, text, sizeof text, 0) > 0);
}

/* On one core, so that the time is all system calls and none of it waiting to be woken. */
SCENARIO(loopback)
{
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    sched_setaffinity(0, sizeof core, &core);
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    static int listener;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(bind(listener, (void *)&address, size) == 0 && listen(listener, 1) == 0);
    REQUIRE(getsockname(listener, (void *)&address, &size) == 0);
    start_thread(echo, &listener);
    client = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(connect(client, (void *)&address, size) == 0);
    print_best_time(ask);
}

static pthread_barrier_t all_ready;
static int silent[2];

/* Waits in a wrapped lock, in wrapped I/O, or inside stdio where no wrapper reaches. */
static void *work_then_idle(void *way)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    char word[8];
    FILE *stream = fdopen(silent[0], "r");
    work(5 * MS);
    pthread_barrier_wait(&all_ready);
    if ((uintptr_t)way == 0)
        REQUIRE(pthread_mutex_lock(&mutex) == 0 && pthread_cond_wait(&never, &mutex) != 0);
    if ((uintptr_t)way == 1)
        REQUIRE(poll(&(struct pollfd){silent[0], POLLIN, 0}, 1, -1) < -1);
    REQUIRE(fscanf(stream, "%1s", word) < -1);
    return NULL;
}

static void start_idle_threads(void)
{
    REQUIRE(pipe(silent) == 0);
    pthread_barrier_init(&all_ready, NULL, THREADS + 1);
    for (uintptr_t i = 0; i < THREADS; i++)
        start_thread(work_then_idle, (void *)(i % 3));
    pthread_barrier_wait(&all_ready);
    sleep(2);
}

/* In percent of a core. */
SCENARIO(idle_cpu)
{
    start_idle_threads();
    int64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    sleep(4);
    printf("%f\n", (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start) / 4e7);
    fflush(stdout);
    _exit(0);
}

/* In kilobytes a thread. */
SCENARIO(resident)
{
    start_idle_threads();
    printf("%f\n", (double)status_kb("VmRSS:") / THREADS);
    fflush(stdout);
    _exit(0);
}
