/* Loops in step with the kernel's tick or with the sampling period, doing 20/60/20 work. */
#include "scenario.h"
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <x86intrin.h>

enum { CYCLES = 1400 };

WORKER(sense)
WORKER(plan)
WORKER(act)

static void cycle(void)
{
    sense(tick_ns() / 20);
    plan(tick_ns() * 3 / 20);
    act(tick_ns() / 20);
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
    int64_t first = (clock_ns(CLOCK_MONOTONIC) / tick_ns() + 1) * tick_ns() + tick_ns() / 6;
    struct itimerspec times = {{0, tick_ns()}, {first / 1000000000, first % 1000000000}};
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

static int64_t first_cycle, first_ns;
static double ns_per_cycle;

/* As by a program that asks the kernel for the time only while it starts. */
static int64_t own_clock_ns(void)
{
    return first_ns + (int64_t)((double)((int64_t)__rdtsc() - first_cycle) * ns_per_cycle);
}

static int64_t wall_clock_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static int64_t cpu_clock_ns(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Never sleeps, but keeps each part to its own stretch of a clock, as a game or a feed does. */
#define SPINNER(name, total)                                                                       \
    NOINLINE static void name(int64_t (*now)(void), int64_t period, int64_t from, int64_t to)      \
    {                                                                                              \
        int64_t start = cpu_clock_ns(), phase;                                                     \
        do                                                                                         \
            phase = (now() + period / 8) % period;                                                 \
        while (phase >= from && phase < to);                                                       \
        (total) += cpu_clock_ns() - start;                                                         \
    }
static int64_t early_ns, late_ns;
SPINNER(early, early_ns)
SPINNER(late, late_ns)

/* Takes a round's nanoseconds, the run's milliseconds, and optionally the early part's percent. */
static void spin_by(int64_t (*now)(void))
{
    int64_t period = strtol(arguments[2], NULL, 10);
    int64_t split = period * (arguments[4] ? strtol(arguments[4], NULL, 10) : 25) / 100;
    while (cpu_clock_ns() < strtol(arguments[3], NULL, 10) * MS) {
        early(now, period, 0, split);
        late(now, period, split, period);
    }
    PRINT_TRUTH(early);
    PRINT_TRUTH(late);
}

SCENARIO(by_the_wall_clock)
{
    spin_by(wall_clock_ns);
}

static int64_t clock_after_filling_ns(void)
{
    static char buffer[1 << 20];
    static void *(*volatile fill)(void *, int, size_t) = memset;
    fill(buffer, 0, sizeof buffer);
    return wall_clock_ns();
}

SCENARIO(in_libc)
{
    spin_by(clock_after_filling_ns);
}

SCENARIO(by_the_cycle_counter)
{
    first_ns = wall_clock_ns();
    first_cycle = (int64_t)__rdtsc();
    usleep(100000);
    ns_per_cycle =
        (double)(wall_clock_ns() - first_ns) / (double)((int64_t)__rdtsc() - first_cycle);
    spin_by(own_clock_ns);
}

#ifdef LARGE
/* As much code as a large program has, and a system call of its own that never blocks. */
__asm__(".text\n.fill 2000000, 4, 0x00401f0f\nmov $39, %eax\nsyscall\nret");
#endif
