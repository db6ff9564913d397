/* Spends a quarter of a second in the vDSO. It calls libc's function directly, because the
 * sampler's wrapper around that takes as long as reading so cheap a clock. */
#include <dlfcn.h>
#include <time.h>

int main(void)
{
    int (*read_clock)(clockid_t, struct timespec *) =
        dlsym(dlopen("libc.so.6", RTLD_NOW), "clock_gettime");
    struct timespec now;
    while (clock() < CLOCKS_PER_SEC / 4)
        for (int i = 0; i < 100000; i++)
            read_clock(CLOCK_MONOTONIC_COARSE, &now);
    return 0;
}
