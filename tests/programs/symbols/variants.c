/* A GNU indirect function, whose variants have no exported names. */
#include <stdlib.h>

typedef long summer(const long *values, size_t count);
static volatile int by_two;

static long sum_by_one(const long *values, size_t count)
{
    long total = 0;
    while (count > 0)
        total += values[--count];
    return total;
}

static long sum_by_two(const long *values, size_t count)
{
    long total = count % 2 ? values[count - 1] : 0;
    for (size_t i = 0; i + 1 < count; i += 2)
        total += values[i] + values[i + 1];
    return total;
}

static __attribute__((used)) summer *choose(void)
{
    return by_two ? sum_by_two : sum_by_one;
}

long sum(const long *values, size_t count) __attribute__((ifunc("choose")));
