/* One line at which a thread polls and another awaits a semaphore, while the main thread works. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

static sem_t never;

static void *await_work(void *polls)
{
    return (polls ? poll(NULL, 0, -1) : sem_wait(&never)) ? NULL : polls;
}

int main(void)
{
    pthread_t thread;
    sem_init(&never, 0, 0);
    pthread_create(&thread, NULL, await_work, &never);
    pthread_create(&thread, NULL, await_work, NULL);
    puts("ready");
    fflush(stdout);
    for (;;)
        continue;
}
