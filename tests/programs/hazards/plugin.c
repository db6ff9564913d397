/* Built twice under different NAMEs, into libraries of the very same layout. */
#include "../workloads/truth.h"

#ifndef NAME
#define NAME first
#endif

#define EXPANDED_WORKER(name) WORKER(name)
EXPANDED_WORKER(NAME)

void (*const entry)(int64_t) = NAME;

#ifdef SLOW_CONSTRUCTOR
__attribute__((constructor)) static void construct(void)
{
    NAME(200000000);
}
#endif
