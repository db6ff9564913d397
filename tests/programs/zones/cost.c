/* Prints "NAME NANOSECONDS" for a zone, and for the two clock reads that it cannot do without.
 * Each figure is the median of short rounds that take turns, on as many threads as the argument. */
#define SPROF_ENABLE_ZONES
#include "timing.h"

#include <pthread.h>
#include <sprof.h>

enum { ROUNDS = 401, CALLS = 20000, MOST_THREADS = 2 };

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static NOINLINE void empty_loop(void)
{
    for (int i = 0; i < CALLS; i++)
        KEEP(i);
}

static NOINLINE void counter_reads(void)
{
    for (int i = 0; i < CALLS; i++) {
        uint64_t start = __builtin_ia32_rdtsc();
        KEEP(__builtin_ia32_rdtsc() - start);
    }
}

static NOINLINE void kernel_reads(void)
{
    for (int i = 0; i < CALLS; i++) {
        uint64_t start_ns = wall_ns();
        KEEP(wall_ns() - start_ns);
    }
}

static NOINLINE void scopes(void)
{
    for (int i = 0; i < CALLS; i++) {
        SPROF_ZONE("scope");
        KEEP(i);
    }
}

static NOINLINE void nested_scopes(void)
{
    for (int i = 0; i < CALLS / 4; i++) {
        SPROF_ZONE("outer");
        {
            SPROF_ZONE("first");
            SPROF_ZONE("inner");
        }
        SPROF_ZONE("second");
    }
}

static NOINLINE void pairs(void)
{
    for (int i = 0; i < CALLS; i++) {
        SPROF_ZONE_BEGIN("pair");
        KEEP(i);
        SPROF_ZONE_END("pair");
    }
}

static const struct named_case loops[] = {{"empty", empty_loop},     {"counter", counter_reads},
                                          {"kernel", kernel_reads},  {"scope", scopes},
                                          {"nested", nested_scopes}, {"pair", pairs}};
enum { LOOPS = sizeof loops / sizeof *loops };

static double costs[LOOPS][MOST_THREADS * ROUNDS];
static pthread_barrier_t together;

/* The first timings are also kept singly, which takes new pages of the recording. */
static void measure_first_million(void)
{
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < 1000000 / CALLS; i++)
        scopes();
    printf("first %f\n", (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / 1e6);
}

static void *measure(void *number)
{
    for (int round = 0; round < ROUNDS; round++)
        for (int loop = 0; loop < LOOPS; loop++) {
            pthread_barrier_wait(&together);
            uint64_t start_ns = wall_ns();
            loops[loop].run();
            costs[loop][(intptr_t)number * ROUNDS + round] = (double)(wall_ns() - start_ns) / CALLS;
        }
    return NULL;
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

int main(int argc, char **argv)
{
    int threads = argc > 1 && argv[1][0] == '2' ? 2 : 1;
    pthread_barrier_init(&together, NULL, threads);
    measure_first_million();
    pthread_t second;
    CHECK(threads == 1 || pthread_create(&second, NULL, measure, (void *)1) == 0);
    measure(NULL);
    CHECK(threads == 1 || pthread_join(second, NULL) == 0);
    for (int loop = 0; loop < LOOPS; loop++) {
        qsort(costs[loop], threads * ROUNDS, sizeof(double), compare);
        printf("%s %f\n", loops[loop].name, costs[loop][threads * ROUNDS / 2]);
    }
    return 0;
}
