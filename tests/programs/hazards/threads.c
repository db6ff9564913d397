/* Threads of every origin and length, each kind doing the same amount of work. */
#include "scenario.h"
#include <linux/futex.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <threads.h>

WORKER(in_c11_thread)
WORKER(in_notification)
WORKER(in_raw_clone)
WORKER(in_brief_threads)

static sem_t notified;

static int c11_thread(void *unused)
{
    in_c11_thread(200 * MS);
    return unused ? 0 : 42;
}

static void notification(union sigval unused)
{
    (void)unused;
    in_notification(200 * MS);
    sem_post(&notified);
}

static int raw_clone(void *unused)
{
    in_raw_clone(200 * MS);
    return unused != NULL;
}

SCENARIO(origins)
{
    thrd_t thread;
    int result;
    REQUIRE(thrd_create(&thread, c11_thread, NULL) == thrd_success);
    REQUIRE(thrd_join(thread, &result) == thrd_success && result == 42);

    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notification};
    sem_init(&notified, 0, 0);
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1}}, NULL);
    REQUIRE(sem_wait(&notified) == 0);

    static char stack[1 << 18];
    static volatile int running = 1;
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    REQUIRE(clone(raw_clone, stack + sizeof stack, flags | CLONE_CHILD_CLEARTID, NULL, NULL, NULL,
                  &running) > 0);
    while (running)
        syscall(SYS_futex, &running, FUTEX_WAIT, 1, NULL);
    PRINT_TRUTH(in_c11_thread);
    PRINT_TRUTH(in_notification);
    PRINT_TRUTH(in_raw_clone);
}

static void *brief_thread(void *unused)
{
    in_brief_threads(MS);
    return unused;
}

/* Takes the number of threads. */
SCENARIO(brief)
{
    long count = strtol(arguments[2], NULL, 10);
    for (long i = 0; i < count; i++)
        pthread_join(start_thread(brief_thread, NULL), NULL);
    work(count * MS / 2);
    PRINT_TRUTH(in_brief_threads);
    PRINT_TRUTH(work);
}

static void *crowded_thread(void *unused)
{
    for (int i = 0; i < 60; i++) {
        work(5 * MS);
        usleep(100);
    }
    return unused;
}

SCENARIO(crowd)
{
    pthread_t threads[6];
    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(crowded_thread, NULL);
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

SCENARIO(brief_run)
{
    work(800 * MS);
}

static void *hog(void *unused)
{
    for (;;)
        __asm__ volatile("");
    return unused;
}

/* On one core with a thread that leaves it only at a tick. */
SCENARIO(beside_a_hog)
{
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    REQUIRE(sched_setaffinity(0, sizeof core, &core) == 0);
    start_thread(hog, NULL);
    for (int i = 0; i < 25; i++) {
        work(30 * MS);
        in_brief_threads(10 * MS);
    }
    PRINT_TRUTH(work);
    PRINT_TRUTH(in_brief_threads);
}
