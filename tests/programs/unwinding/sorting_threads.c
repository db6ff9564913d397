/* Two threads spend 200 ms in libc between them. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void *sort(void *unused)
{
    int numbers[500];
    for (unsigned seed = 1, rounds = 0; rounds < 100 || clock() < CLOCKS_PER_SEC / 5; rounds++) {
        for (int i = 0; i < 500; i++)
            numbers[i] = rand_r(&seed);
        qsort(numbers, 500, sizeof *numbers, compare);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, sort, NULL);
    sort(NULL);
    return pthread_join(thread, NULL);
}
