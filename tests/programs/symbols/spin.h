#pragma once
#include <time.h>

/* Unlike noinline, this keeps gcc from cloning or folding the function too. */
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

#define FOR_MILLISECONDS(count)                                                                    \
    for (clock_t end = clock() + (count) * (CLOCKS_PER_SEC / 1000); clock() < end;)
#define SPIN(sink, n)                                                                              \
    for (int i = 0; i < (n); i++)                                                                  \
    (sink) += i
