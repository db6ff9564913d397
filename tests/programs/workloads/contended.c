/* Locks with a known culprit: one holder sleeps under a mutex, and a writer computes under a
 * read-write lock. Each also spends longer outside of its lock, where nobody waits for it. */
#include <pthread.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { ROUNDS = 20, WAITERS = 2 };

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t private_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static volatile bool finished;

APART static void flush_to_disk(void)
{
    usleep(20000); // HOLDS THE MUTEX
    __asm__ volatile("");
}

APART static void rebuild_table(void)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 20000; i++) { // HOLDS THE RWLOCK
        }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 10000000);
}

APART static void rest(void)
{
    pthread_mutex_lock(&private_lock);
    usleep(15000);
    pthread_mutex_unlock(&private_lock);
}

/* A condition's wait gives its mutex up, so this thread holds nobody up. */
static void *await_condition(void *unused)
{
    pthread_mutex_lock(&queue_lock);
    while (!finished)
        pthread_cond_wait(&never, &queue_lock);
    pthread_mutex_unlock(&queue_lock);
    return unused;
}

static void *enqueue(void *unused)
{
    while (!finished) {
        pthread_mutex_lock(&queue_lock); // WAITS FOR THE MUTEX
        pthread_mutex_unlock(&queue_lock);
        usleep(1000);
    }
    return unused;
}

static void *look_up(void *unused)
{
    while (!finished) {
        pthread_rwlock_rdlock(&table_lock); // WAITS FOR THE RWLOCK
        pthread_rwlock_unlock(&table_lock);
        usleep(1000);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[WAITERS + 2];
    for (int i = 0; i < WAITERS + 2; i++)
        pthread_create(&threads[i], NULL,
                       i < WAITERS    ? enqueue
                       : i == WAITERS ? look_up
                                      : await_condition,
                       NULL);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&queue_lock);
        flush_to_disk();
        pthread_mutex_unlock(&queue_lock);
        pthread_rwlock_wrlock(&table_lock);
        rebuild_table();
        pthread_rwlock_unlock(&table_lock);
        rest();
    }
    pthread_mutex_lock(&queue_lock);
    finished = true;
    pthread_cond_signal(&never);
    pthread_mutex_unlock(&queue_lock);
    for (int i = 0; i < WAITERS + 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
