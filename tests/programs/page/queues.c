/* The main thread holds two locks for a while. A reader waits for one and a writer for the other,
 * on two lines of one function, while twenty busier threads wait only for their one core. */
#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

enum { BUSY_THREADS = 20 };

static pthread_mutex_t input = PTHREAD_MUTEX_INITIALIZER, output = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t started;

static void spin(long milliseconds)
{
    for (struct timespec used = {0}; used.tv_nsec < milliseconds * 1000000;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

__attribute__((noinline)) static void *take_turn(void *reads)
{
    pthread_setname_np(pthread_self(), reads ? "reader" : "writer");
    pthread_barrier_wait(&started);
    if (reads && pthread_mutex_lock(&input) == 0)
        pthread_mutex_unlock(&input);
    if (!reads && pthread_mutex_lock(&output) == 0)
        pthread_mutex_unlock(&output);
    return NULL;
}

static void *keep_busy(void *unused)
{
    pthread_setname_np(pthread_self(), "busy");
    spin(10);
    return unused;
}

int main(void)
{
    pthread_t threads[2 + BUSY_THREADS];
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    sched_setaffinity(0, sizeof one_core, &one_core);
    pthread_barrier_init(&started, NULL, 3);
    pthread_mutex_lock(&input);
    pthread_mutex_lock(&output);
    for (int i = 0; i < 2 + BUSY_THREADS; i++)
        pthread_create(&threads[i], NULL, i < BUSY_THREADS ? keep_busy : take_turn,
                       i == BUSY_THREADS ? &input : NULL);
    pthread_barrier_wait(&started);
    usleep(200000);
    pthread_mutex_unlock(&output);
    usleep(200000);
    pthread_mutex_unlock(&input);
    for (int i = 0; i < 2 + BUSY_THREADS; i++)
        pthread_join(threads[i], NULL);
}
