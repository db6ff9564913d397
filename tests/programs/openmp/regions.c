/* Each kind of parallel region, opened under a caller of its own. Prints a result that is right
 * only if the runtime saw the arguments that the compiler passed. */
#include <omp.h>
#include <stdio.h>
#include <time.h>

#define APART __attribute__((noinline, disable_tail_calls))
#ifndef __clang__
#undef APART
#define APART __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

enum { THREADS = 3, SLICE_NS = 20 * 1000 * 1000 };

static long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

APART static long work(int slices)
{
    for (long end = cpu_ns() + (long)slices * SLICE_NS; cpu_ns() < end;)
        for (volatile int i = 0; i < 20000; i++) {
        }
    return 1;
}

APART static long smooth(int slices)
{
    long a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : a, b, c, d, e, f, g)
    {
        a += work(slices);
        b += 2, c += 3, d += 4, e += 5, f += 6, g += 7;
    }
    return a + b + c + d + e + f + g;
}

APART static long setup(void)
{
    return smooth(1);
}

APART static long solve(void)
{
    return smooth(4);
}

static long done[6];

APART static long loop(void)
{
#pragma omp parallel for num_threads(THREADS) schedule(dynamic, 2)
    for (int i = 0; i < 6; i++)
        done[i] = i * work(1);
    return done[0] + done[1] + done[2] + done[3] + done[4] + done[5];
}

APART static long sections(void)
{
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        done[0] = work(3);
#pragma omp section
        done[1] = work(3);
    }
    return done[0] + done[1];
}

APART static long nested(void)
{
    long sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    sum += smooth(1);
    return sum;
}

APART static long tasks(void)
{
    long sum = 0;
#pragma omp parallel num_threads(THREADS) reduction(task, + : sum)
#pragma omp single nowait
    for (int i = 0; i < 6; i++) {
#pragma omp task in_reduction(+ : sum)
        sum += work(1);
    }
    return sum;
}

int main(void)
{
    omp_set_max_active_levels(2);
    printf("%ld ", setup());
    printf("%ld ", solve());
    printf("%ld ", loop());
    printf("%ld ", sections());
    printf("%ld ", nested());
    printf("%ld\n", tasks());
    return 0;
}
