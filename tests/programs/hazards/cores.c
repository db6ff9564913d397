/* Threads that share one core, and time that goes to the kernel. */
#include "scenario.h"
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum { THREADS = 4 };

static void use_one_core(void)
{
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    REQUIRE(sched_setaffinity(0, sizeof core, &core) == 0);
}

/* Reading a clock would change the scheduling, so the truth is that the two are alike. */
#define HALF(name)                                                                                 \
    NOINLINE __attribute__((aligned(64))) static void name(long steps)                             \
    {                                                                                              \
        for (unsigned long state = 1; steps > 0; steps--) {                                        \
            state = state * 6364136223846793005 + 1;                                               \
            __asm__ volatile("# " #name : "+r"(state));                                            \
        }                                                                                          \
    }
HALF(first_half)
HALF(second_half)

static long steps_in_half_a_tick(void)
{
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    first_half(5000000);
    second_half(5000000);
    return 5000000 * tick_ns() / (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
}

static pthread_barrier_t barrier;
static long steps, rounds;

static void *run_rounds(void *unused)
{
    for (long round = 0; round < rounds; round++) {
        first_half(steps);
        second_half(steps);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void prepare_rounds(void)
{
    use_one_core();
    steps = steps_in_half_a_tick();
    rounds = strtol(arguments[2], NULL, 10) / THREADS;
}

SCENARIO(barriers)
{
    pthread_t threads[THREADS];
    prepare_rounds();
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(run_rounds, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

#ifdef _OPENMP
SCENARIO(openmp)
{
    prepare_rounds();
#pragma omp parallel num_threads(THREADS)
    for (long round = 0; round < rounds; round++) {
        first_half(steps);
        second_half(steps);
#pragma omp barrier
    }
}
#endif

static int pair[2];

static void *read_slowly(void *unused)
{
    for (char byte; read(pair[1], &byte, 1) == 1;)
        first_half(20000);
    return unused;
}

NOINLINE static void write_without_blocking(void)
{
    for (int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
         clock_ns(CLOCK_THREAD_CPUTIME_ID) - start < 200 * MS;)
        for (int i = 0; i < 100; i++) {
            second_half(20000);
            send(pair[0], "x", 1, MSG_DONTWAIT);
        }
}

SCENARIO(writer)
{
    use_one_core();
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    start_thread(read_slowly, NULL);
    int64_t start = clock_ns(CLOCK_MONOTONIC), cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    write_without_blocking();
    cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
    printf("truth running %lld\ntruth runnable %lld\n", (long long)cpu,
           (long long)(clock_ns(CLOCK_MONOTONIC) - start - cpu));
}

SCENARIO(only_compute)
{
    compute(200 * MS);
}

NOINLINE static void in_system_calls(int64_t ns)
{
    static char buffer[1 << 20];
    int device = open("/dev/zero", O_RDONLY);
    for (ns += clock_ns(CLOCK_THREAD_CPUTIME_ID); clock_ns(CLOCK_THREAD_CPUTIME_ID) < ns;)
        for (int i = 0; i < 20; i++)
            REQUIRE(read(device, buffer, sizeof buffer) == sizeof buffer);
}

NOINLINE static void in_page_faults(volatile char *memory, size_t size)
{
    for (size_t at = 0; at < size; at += 4096)
        memory[at] = 1;
}

SCENARIO(modes)
{
    const size_t size = 8 << 20;
    compute(200 * MS);
    in_system_calls(200 * MS);
    for (int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 300 * MS;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;) {
        char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        in_page_faults(memory, size);
        munmap(memory, size);
    }
}

static void do_nothing(int signal)
{
    __asm__ volatile("" : : "r"(signal));
}

/* A timer's signal that comes at every tick, as ours does, and is delivered before it. */
SCENARIO(another_signal)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, ._sigev_un._tid = gettid()};
    timer_t timer;
    handle(SIGUSR1, do_nothing, arguments[2] ? SA_ONSTACK : 0);
    REQUIRE(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 1000}, {0, 1000}}, NULL);
    compute(200 * MS);
}
