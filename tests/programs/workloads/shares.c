/* Equal work done serially, on 8 threads, and on argv[1] short-lived threads (200). */
#include "truth.h"
#include <pthread.h>
#include <stdlib.h>

WORKER(serial)
WORKER(parallel)
WORKER(short_lived)

static long short_threads;

static void *run_parallel(void *unused)
{
    parallel(125000000);
    return unused;
}
static void *run_short(void *unused)
{
    short_lived(1000000000 / short_threads);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[8];
    short_threads = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
    serial(1000000000);
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, run_parallel, NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < short_threads; i++) {
        pthread_create(&threads[0], NULL, run_short, NULL);
        pthread_join(threads[0], NULL);
    }
    PRINT_TRUTH(serial);
    PRINT_TRUTH(parallel);
    PRINT_TRUTH(short_lived);
}
