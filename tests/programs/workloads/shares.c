/* Equal work done serially, on 8 threads, and on 200 short-lived threads. */
#include "truth.h"
#include <pthread.h>

WORKER(serial)
WORKER(parallel)
WORKER(short_lived)

static void *run_parallel(void *unused)
{
    parallel(125000000);
    return unused;
}
static void *run_short(void *unused)
{
    short_lived(5000000);
    return unused;
}

int main(void)
{
    pthread_t threads[8];
    serial(1000000000);
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, run_parallel, NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 200; i++) {
        pthread_create(&threads[0], NULL, run_short, NULL);
        pthread_join(threads[0], NULL);
    }
    PRINT_TRUTH(serial);
    PRINT_TRUTH(parallel);
    PRINT_TRUTH(short_lived);
}
