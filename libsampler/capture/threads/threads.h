/* Gives every thread its state, its block in the recording and its timers, and takes them back.
 *
 * A thread adopts itself as it starts, or in the first wrapper that it calls. One that was running
 * already is adopted from outside, and gets its tick timer that way. Everything here is thread-safe
 * and may be called from the program's signal handlers. */
#pragma once

#include "capture/handler/thread.h"

/* Gives all threads their timers and sets sampler.running, and the reverse. */
void threads_start(void);
void threads_stop(void);

/* After that, waits a while for the other threads to come out of the handler. */
void threads_await_quiet(void);

/* The calling thread's state, adopting it if need be. NULL while the sampler is not running, and
 * for a thread that has ended or for which there is no memory. */
struct thread *thread_adopt_caller(void);

/* A state that carries a start routine to a new thread, which passes it to one of the next two. */
struct thread *thread_reserve(void);
void thread_adopt_new(struct thread *reserved);
void thread_unreserve(struct thread *reserved);

/* Adopts from outside: one thread, all that are unknown, or those only if there seem to be any. */
void thread_adopt_other(int tid);
void threads_adopt_all(void);
void threads_adopt_strangers(void);
/* The last, but only now and then: for threads that were started in a way that no wrapper sees. */
void threads_look_around(uint64_t now_ns);

/* A thread of our own that is never adopted, or 0. */
extern int threads_unsampled_tid;

void thread_note_name(uintptr_t handle, const char *name);

/* Brings every thread's CPU time in the recording up to date. */
void threads_count_cpu_time(void);

/* For sprof_bench, gives the calling thread a second state, which starts muted. It has a plan,
 * timers and a record of its own, and start and stop leave it alone. The first state's tick timer
 * goes on sampling for the recording. Returns NULL if there is no memory. Not for signal handlers.
 */
struct thread *thread_begin_bench(const struct plan *plan, struct recording_header *activity);
/* Does nothing unless the caller has such a state. A fork child has none. */
void thread_end_bench(void);

static inline struct thread *thread_in_bench(void)
{
    return this_thread.thread && this_thread.thread->bench ? this_thread.thread : NULL;
}

/* In a fork child, with all signals blocked: forgets the parent's threads, timers and blocks. */
void threads_forget_parent(void);
