#include "symbols/lookup/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { STACK_SIZE = 8 << 20 }; /* whatever `ulimit -s` says: the demangler needs megabytes */

struct jobs {
    void (*work)(size_t job, unsigned thread, void *data);
    void *data;
    size_t count;
    atomic_size_t next_job;
    atomic_uint next_thread;
};

unsigned usable_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return MOST_THREADS;
    return MIN(CPU_COUNT(&cores), MOST_THREADS);
}

static void *take_jobs(void *data)
{
    struct jobs *jobs = data;
    unsigned thread = jobs->next_thread++;
    for (size_t job; (job = jobs->next_job++) < jobs->count;)
        jobs->work(job, thread, jobs->data);
    return NULL;
}

void run_in_parallel(size_t count, void (*work)(size_t job, unsigned thread, void *data),
                     void *data)
{
    struct jobs jobs = {.work = work, .data = data, .count = count};
    size_t wanted = MIN(usable_cores(), count), started = 0;
    pthread_t helpers[MOST_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    while (started + 1 < wanted &&
           pthread_create(&helpers[started], &attributes, take_jobs, &jobs) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    take_jobs(&jobs);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
