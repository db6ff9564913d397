/* A fixed amount of mixed work, so that its time varies as a real program's does.
 * Usage: fixed_work ROUNDS [EXTRA]. EXTRA more rounds are spent in `recheck`, which does the same
 * kinds of work: a tenth of ROUNDS is a 10% regression that lies in one function. Rounds differ in
 * length, the same way in every run, unless it is built with STEADY. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { TABLE_SIZE = 1 << 16, KEYS = 2000, STEPS = 100000 };

static uint32_t table[TABLE_SIZE];
static uint64_t state = 1;

static inline uint64_t next_random(void)
{
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 33;
}

static inline uint64_t steps_this_round(void)
{
#ifdef STEADY
    return STEPS;
#else
    return next_random() % (2 * STEPS);
#endif
}

static int compare_keys(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* Macros, so that each function that uses them has the time as its own. */
#define COUNT_VISITS()                                                                             \
    for (uint64_t i = steps_this_round(); i > 0; i--)                                              \
    table[next_random() % TABLE_SIZE]++
#define ADD_WAVES(sum)                                                                             \
    for (int i = 0; i < STEPS / 10; i++)                                                           \
    ((sum) += sin(i * 0.001) * exp(-i * 1e-5))
#define SORT_KEYS(keys)                                                                            \
    for (int i = 0; i < KEYS; i++)                                                                 \
        (keys)[i] = (int)next_random();                                                            \
    qsort(keys, KEYS, sizeof *(keys), compare_keys)

__attribute__((noinline)) static double count_visits(void)
{
    COUNT_VISITS();
    return table[0];
}

__attribute__((noinline)) static double add_waves(double sum)
{
    ADD_WAVES(sum);
    return sum;
}

__attribute__((noinline)) static double sort_keys(void)
{
    int keys[KEYS];
    SORT_KEYS(keys);
    return keys[0];
}

__attribute__((noinline)) static double recheck(double sum)
{
    int keys[KEYS];
    COUNT_VISITS();
    ADD_WAVES(sum);
    SORT_KEYS(keys);
    return sum + keys[0];
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    long extra = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    double sum = 0;
    for (long round = 0; round < rounds; round++)
        sum = add_waves(sum) + count_visits() + sort_keys();
    for (long round = 0; round < extra; round++)
        sum = recheck(sum);
    printf("%g\n", sum);
}
