/* A little of everything that a profile can hold: two threads, a child process, an inlined call,
 * nested zones and a sleep. tests/fixtures was recorded from it. */
#define SPROF_ENABLE_ZONES
#include <sprof.h>

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long basket;
static long apples_a_tree = 1000000;

static inline __attribute__((always_inline)) void pick(long apple)
{
    basket = basket * 31 + apple;
}

__attribute__((noinline)) static void pick_tree(void)
{
    SPROF_ZONE("tree");
    for (long apple = 0; apple < apples_a_tree; apple++)
        pick(apple);
}

__attribute__((noinline)) static void *pick_row(void *unused)
{
    SPROF_ZONE("row");
    for (int tree = 0; tree < 10; tree++)
        pick_tree();
    return unused;
}

int main(int count, char **words)
{
    if (count > 1)
        apples_a_tree = strtol(words[1], NULL, 10);
    pthread_t helper;
    pthread_create(&helper, NULL, pick_row, NULL);
    pick_row(NULL);
    pthread_join(helper, NULL);
    if (fork() == 0) {
        pick_row(NULL);
        return 0;
    }
    wait(NULL);
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    return 0;
}
