/* The processes and threads that the outside engine follows, and their blocks in the recording. */
#pragma once

#include "perf/address_space.h"
#include "perf/events.h"
#include "record/samples.h"

struct followed_process {
    int pid;
    struct process_block *record; /* NULL in a full recording */
    GBytes *arguments;
    struct address_space *space;
    GPtrArray *threads;

    /* See perf/cpu_time.h. */
    bool has_run;         /* since it was last settled */
    uint64_t clock_ns;    /* its CPU clock, just before this drain; 0 if that was not read */
    uint64_t counted_ns;  /* how far that clock has been accounted for */
    uint64_t threads_ns;  /* what its threads have run since */
    uint64_t settled_ns;  /* when that was */
    int64_t switching_ns; /* on that clock, but not yet given to a thread */
    int64_t unsampled_ns;
};

enum presence { PRESENCE_UNKNOWN, ON_CPU, OFF_CPU };

struct followed_thread {
    int tid;
    struct followed_process *process;
    struct thread_writer writer;

    enum presence presence;
    uint64_t since_ns;
    uint32_t switches; /* since its process was last settled */
    uint64_t cpus;     /* a bit for each that it has run on, modulo 64 */
    int64_t unsampled_ns;
    int64_t overlap_ns; /* how far its running samples exceed its time between switches */

    /* Time that is too short for a sample adds up here. They start at a random part of a period. */
    uint64_t running_credit_ns, waiting_credit_ns;
    struct recorded_wait wait; /* none if its state is STATE_RUNNING */
    uint64_t sources[];        /* for each CPU and sampling role, the event that counts */
};

/* Only one thread may use it at a time. */
struct tracker {
    struct writer writer;
    struct code_files files;
    struct walker *walker;
    const struct events *events;
    GHashTable *processes, *threads; /* by id */
    GBytes *first_arguments;         /* of the command that we started, until its exec; or NULL */
    GRand *random;
    unsigned cpu_count;
    uint64_t *throttled_at_ns; /* for each CPU */
    recording_ref kernel;      /* a module */
    uint64_t period_ns;        /* the weight of a recorded sample of time */
    uint64_t clock_offset_ns;  /* of our time namespace, from the clock in records */
    uint64_t drained_ns;       /* records have been read up to this time */
    uint64_t active_ns;        /* the active clock at that time */
    bool active;               /* samples and time count at present */
    bool changes_activity;     /* that is about to change */
    bool has_gaps;             /* samples are missing from this drain */
    bool lost_track;           /* so are other records */
    bool ever_lost_track;

    /* What the engine tunes itself by. */
    uint64_t samples, deepest_stack, lost_samples, cpu_ns, sampled_ns, last_exec_ns;
    uint64_t ended_threads;
    uint64_t tails_ns; /* unsampled at the ends of threads */
    bool needs_more_stack;
};

/* `writer`, `walker`, `events` and `period_ns` must be set, and the rest zero. */
void tracker_init(struct tracker *tracker, module_listener *listener);
/* Every thread must have been ended. */
void tracker_deinit(struct tracker *tracker);

/* The recording's own clock is wrong for a time before its last pause or resumption. */
static inline uint64_t tracker_active_ns(const struct tracker *tracker, uint64_t time_ns)
{
    return tracker->active_ns + (tracker->active ? time_ns - MIN(time_ns, tracker->drained_ns) : 0);
}

static inline struct followed_process *tasks_find_process(const struct tracker *tracker, int pid)
{
    return g_hash_table_lookup(tracker->processes, GINT_TO_POINTER(pid));
}

static inline struct followed_thread *tasks_find_thread(const struct tracker *tracker, int tid)
{
    return g_hash_table_lookup(tracker->threads, GINT_TO_POINTER(tid));
}

/* Finds the thread, or else adds it, and its process too, as /proc shows them. */
struct followed_thread *tasks_adopt(struct tracker *tracker, int pid, int tid, uint64_t time_ns);

/* A new thread, and with a new `pid` a new process. */
void tasks_fork(struct tracker *tracker, const struct followed_thread *parent, int pid, int tid,
                uint64_t time_ns);

/* Starts a new image. The threads of the one before must have been ended, but not yet removed. */
struct followed_thread *tasks_exec(struct tracker *tracker, int pid, const char *name,
                                   uint64_t time_ns);

/* A process goes with its last thread. */
void tasks_remove(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns);
