/* Spends half a second in the vDSO. */
#include <time.h>

int main(void)
{
    struct timespec now;
    while (clock() < CLOCKS_PER_SEC / 2)
        for (int i = 0; i < 100000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return 0;
}
