/* Loops in step with the kernel's tick or with the sampling period, doing 20/60/20 work. */
#include "scenario.h"
#include <sys/epoll.h>
#include <sys/timerfd.h>

enum { CYCLES = 1000, PERIOD_NS = 4000000 };

WORKER(sense)
WORKER(plan)
WORKER(act)

static void cycle(void)
{
    sense(200000);
    plan(600000);
    act(200000);
}

static void print_truths(void)
{
    PRINT_TRUTH(sense);
    PRINT_TRUTH(plan);
    PRINT_TRUTH(act);
}

static int periodic_timer(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    int64_t first = (clock_ns(CLOCK_MONOTONIC) / PERIOD_NS + 1) * PERIOD_NS + 700000;
    struct itimerspec times = {{0, PERIOD_NS}, {first / 1000000000, first % 1000000000}};
    REQUIRE(timerfd_settime(timer, TFD_TIMER_ABSTIME, &times, NULL) == 0);
    return timer;
}

static void await(int timer)
{
    uint64_t expirations;
    REQUIRE(read(timer, &expirations, sizeof expirations) == sizeof expirations);
}

SCENARIO(timerfd)
{
    for (int timer = periodic_timer(), i = 0; i < CYCLES; i++) {
        await(timer);
        cycle();
    }
    print_truths();
}

SCENARIO(epoll)
{
    struct epoll_event event = {.events = EPOLLIN};
    int timer = periodic_timer(), epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, timer, &event);
    for (int i = 0; i < CYCLES; i++) {
        REQUIRE(epoll_wait(epoll, &event, 1, -1) == 1);
        await(timer);
        cycle();
    }
    print_truths();
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int beats;

static void *follow_beats(void *unused)
{
    for (int seen = 0; seen < CYCLES;) {
        pthread_mutex_lock(&mutex);
        while (beats == seen)
            pthread_cond_wait(&changed, &mutex);
        seen = beats;
        pthread_mutex_unlock(&mutex);
        cycle();
    }
    return unused;
}

SCENARIO(condition)
{
    pthread_t follower = start_thread(follow_beats, NULL);
    for (int timer = periodic_timer(), i = 0; i < CYCLES; i++) {
        await(timer);
        pthread_mutex_lock(&mutex);
        beats++;
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(&mutex);
    }
    pthread_join(follower, NULL);
    print_truths();
}

/* Never sleeps, but keeps each part to its own stretch of the clock, as a game or a feed does. */
#define SPINNER(name, total)                                                                       \
    NOINLINE static void name(int64_t period, int64_t from, int64_t to)                            \
    {                                                                                              \
        int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID), phase;                                  \
        do                                                                                         \
            phase = clock_ns(CLOCK_MONOTONIC) % period;                                            \
        while (phase >= from && phase < to);                                                       \
        (total) += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;                                      \
    }
static int64_t early_ns, late_ns;
SPINNER(early, early_ns)
SPINNER(late, late_ns)

SCENARIO(spinning)
{
    int64_t period = strtol(arguments[2], NULL, 10);
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 3000 * MS) {
        early(period, 0, period / 4);
        late(period, period / 4, period);
    }
    PRINT_TRUTH(early);
    PRINT_TRUTH(late);
}
