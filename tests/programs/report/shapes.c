/* Call trees of known shapes; the argument names one. */
#include "../workloads/truth.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MILLISECOND = 1000000, POOL_THREADS = 40, DEPTH = 3000 };

static volatile int sink;

NOINLINE static void compute(int64_t milliseconds)
{
    sink = (int)burn(milliseconds * MILLISECOND);
}

NOINLINE static void ping(int depth);

NOINLINE static void pong(int depth)
{
    ping(depth - 1);
    sink++;
}

NOINLINE static void ping(int depth)
{
    if (depth > 0)
        pong(depth - 1);
    else
        compute(300);
    sink++;
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b; /* CALLBACK */
}

NOINLINE static void sort_numbers(void)
{
    static int numbers[1 << 16];
    for (int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 400 * MILLISECOND;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;) {
        for (unsigned i = 0; i < 1 << 16; i++)
            numbers[i] = (int)(i * 2654435761U >> 8);
        qsort(numbers, 1 << 16, sizeof *numbers, compare); /* SORT */
    }
}

static void *wait_for_work(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    while (sink != -1)
        pthread_cond_wait(&work, &mutex); /* IDLE */
    return unused;
}

NOINLINE static void run_beside_pool(void)
{
    pthread_t thread;
    for (int i = 0; i < POOL_THREADS; i++)
        pthread_create(&thread, NULL, wait_for_work, NULL);
    compute(100);
    usleep(400000); /* SLEEP */
    sink++;
}

int main(int argc, char **argv)
{
    const char *shape = argc > 1 ? argv[1] : "";
    if (strcmp(shape, "deep") == 0)
        ping(DEPTH);
    else if (strcmp(shape, "callback") == 0)
        sort_numbers();
    else if (strcmp(shape, "pool") == 0)
        run_beside_pool();
    else
        compute(strtol(shape, NULL, 10));
    return 0;
}
