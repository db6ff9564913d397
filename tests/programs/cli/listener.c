/* Says "ready" and then the number of each signal that it gets, until SIGUSR2. */
#include <signal.h>
#include <stdio.h>

int main(void)
{
    static const int heard[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof heard / sizeof *heard; i++)
        sigaddset(&set, heard[i]);
    sigaddset(&set, SIGRTMIN + 1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    setlinebuf(stdout);
    puts("ready");
    for (int number; sigwait(&set, &number) == 0 && number != SIGUSR2;)
        printf("%d\n", number);
    return 0;
}
