/* Computes at the depth that its argument gives, for 200 ms. It makes no system call meanwhile: a
 * tracer would stop it at each, and on a shared core it could then miss every tick. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

static volatile sig_atomic_t finished;

static void finish(int number)
{
    finished = number;
}

__attribute__((noinline)) static long descend(long depth)
{
    volatile long kept = depth;
    if (depth > 1)
        descend(depth - 1);
    while (!finished)
        continue;
    return kept;
}

int main(int argc, char **argv)
{
    signal(SIGVTALRM, finish);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 200000}, NULL);
    return argc < 2 || descend(strtol(argv[1], NULL, 10)) < 1;
}
