/* Spends much of its time in the stub of a library's function. */
#include "../workloads/truth.h"

void do_nothing(void);

#ifdef LIBRARY
void do_nothing(void)
{
}
#else
NOINLINE static void keep_calling(void)
{
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 300000000)
        for (int i = 0; i < 100000; i++)
            do_nothing();
}

int main(void)
{
    keep_calling();
    return 0;
}
#endif
