/* Profiles itself, and says whether symbolizing showed in any of the ways that a child process can.
 */
#include <pthread.h>
#include <signal.h>
#include <sprof.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

static volatile sig_atomic_t forks, signals;

static void count_fork(void)
{
    forks++;
}

static void count_signal(int number)
{
    signals += number == SIGCHLD;
}

static __attribute__((noinline)) void spin(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}

int main(void)
{
    pthread_atfork(count_fork, NULL, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = count_signal}, NULL);
    sprof_profile *profile;
    if (sprof_start(NULL) != 0)
        return 1;
    spin();
    if (sprof_retrieve(&profile) != 0 || sprof_print(profile, stdout, NULL) != 0)
        return 1;
    sprof_profile_free(profile);
    printf("%d forks, %d signals, %s children\n", forks, signals,
           waitpid(-1, NULL, WNOHANG | __WALL) < 0 ? "no" : "some");
    return 0;
}
