/* A little of everything that an export must carry: threads, nested zones, an inlined call,
 * recursion, a callback under a library, and a wait. */
#define SPROF_ENABLE_ZONES
#include <pthread.h>
#include <sprof.h>
#include <stdlib.h>
#include <time.h>

enum { DISHES = 5, GRAINS = 40000 };

static inline __attribute__((always_inline)) void stir(long turns)
{
    for (volatile long turn = 0; turn < turns; turn++) { /* the inlined line */
    }
}

__attribute__((noinline)) void chop(void)
{
    stir(30000000); /* the inlining line */
}

__attribute__((noinline)) void knead(int folds)
{
    if (folds)
        knead(folds - 1);
    stir(12000000);
}

static int compare_grains(const void *one, const void *other)
{
    stir(8);
    return *(const int *)one - *(const int *)other;
}

__attribute__((noinline)) void sift(void)
{
    static int grains[GRAINS];
    for (int i = 0; i < GRAINS; i++)
        grains[i] = i * 7919 % GRAINS;
    qsort(grains, GRAINS, sizeof *grains, compare_grains);
    stir(1);
}

static pthread_barrier_t named;

static void *assist(void *unused)
{
    pthread_setname_np(pthread_self(), "assistant");
    pthread_barrier_wait(&named);
    for (int dish = 0; dish < DISHES; dish++)
        sift();
    return unused;
}

int main(void)
{
    pthread_t assistant;
    pthread_barrier_init(&named, NULL, 2);
    /* A sample from before its renaming would give the assistant a second row. */
    sprof_stop();
    pthread_create(&assistant, NULL, assist, NULL);
    pthread_barrier_wait(&named);
    sprof_start(NULL);
    for (int dish = 0; dish < DISHES; dish++) {
        SPROF_ZONE("dish");
        chop(); /* one call site, in the outer zone */
        SPROF_ZONE(dish % 2 ? "odd dough" : "even dough");
        knead(4); /* one stack, in two zones */
    }
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    return pthread_join(assistant, NULL);
}
