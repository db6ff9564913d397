/* Threads queue for a mutex whose holder sleeps, beside one that polls for work that never comes.
 */
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *take_turns(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&lock);
        usleep(10000);
        pthread_mutex_unlock(&lock);
        usleep(1000);
    }
    return unused;
}

static void *listen_in_vain(void *unused)
{
    poll(NULL, 0, -1);
    return unused;
}

int main(void)
{
    pthread_t listener, threads[THREADS];
    pthread_create(&listener, NULL, listen_in_vain, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, take_turns, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
