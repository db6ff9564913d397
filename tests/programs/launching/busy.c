/* Uses 100 ms of CPU, and checks some of what the sampler wraps. Builds with any libc. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) static void spin(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    spin();
    return sigprocmask(SIG_BLOCK, &all, NULL) || write(STDOUT_FILENO, "", 0) || usleep(1);
}
