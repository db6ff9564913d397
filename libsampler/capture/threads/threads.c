#include "capture/threads/threads.h"

#include "capture/handler/code_survey.h"
#include "capture/handler/program_signal.h"
#include "capture/handler/samples.h"
#include "capture/handler/signal_stack.h"
#include "capture/handler/timers.h"
#include "capture/threads/tasks.h"
#include "capture/threads/thread_pool.h"
#include "capture/zones/zones.h"

#include <pthread.h>
#include <string.h>
#include <sys/single_threaded.h>

enum { LOOK_AROUND_NS = 50000000 };
enum { MOST_PAUSES = 1000, PAUSE_NS = 200000 };

int threads_unsampled_tid;
uint32_t threads_in_bench;
/* A thread is still listed for a moment after its end, and must not be taken for a new one. */
static int lately_ended[256];
static uint8_t next_ended;
static pthread_key_t end_key;
static bool has_end_key;

static void add_record(struct thread *thread)
{
    uint64_t now_ns = monotonic_ns();
    thread->account.wait = (struct recorded_wait){0};
    const struct thread_block fields = {
        .tid = thread->tid, .start_ns = now_ns, .bench = thread->bench != NULL};
    thread_writer_open(&thread->writer, &sampler.writer, sampler.process, &fields);
}

/* A thread that is blocked already may never wake, so in wall mode its wait is found from outside.
 */
static void find_wait_in_progress(void *argument)
{
    struct thread *thread = argument;
    struct registers before, after;
    enum thread_state state = state_in_system_call(task_blocked_in(thread->tid, &before));
    if (state == STATE_RUNNING)
        return;
    struct registers walked = before;
    walk_stack(&thread->walk, &walked);
    uint64_t active_ns = active_clock_ns(activity_of(thread), monotonic_ns());
    if (task_blocked_in(thread->tid, &after) >= 0 && memcmp(&before, &after, sizeof after) == 0)
        publish_wait(thread,
                     &(struct recorded_wait){record_walk(thread), state, thread->zone, active_ns});
}

static void start_timers(struct thread *thread)
{
    struct plan plan = sampler.plan;
    /* The wrappers guard only the bench's precise timer. */
    if (thread->has_bench) {
        plan.period_ns = plan.period_ns > plan.tick_ns ? plan.period_ns : plan.tick_ns;
        plan.wall = false;
        plan.timer = TIMER_TICK;
    }
    if (plan.wall && !thread->account.wait.state && thread != this_thread.thread &&
        thread->tid != KERNEL(SYS_gettid))
        call_on_stack(find_wait_in_progress, thread, thread);
    if (timers_create(thread, &plan) || thread->writer.record->no_timer ||
        !task_is_alive(thread->tid))
        return;
    thread->writer.record->no_timer = true;
    count_loss(LOSS_NO_TIMER, 1);
}

/* On the thread itself. Otherwise this would wait for its first tick or wrapped call. */
static void arm_precise_timer(struct thread *thread)
{
    timers_handle_here(thread, (struct timer_event){.kind = EVENT_RETURN}, STATE_IO);
}

static void enrol(struct thread *thread, int tid)
{
    thread_pool_assign(thread, tid);
    add_record(thread);
    start_timers(thread);
}

static void release(struct thread *thread)
{
    timers_delete(thread);
    zones_thread_end(thread);
    thread_writer_close(&thread->writer, monotonic_ns());
    thread_pool_give_back(thread);
}

static void end_own_thread(void *rounds)
{
    thread_end_bench();
    /* Other keys' destructors are the thread's work too, so this one comes back after them. */
    if ((uintptr_t)rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(end_key, (char *)rounds + 1);
        return;
    }
    struct thread *thread = this_thread.thread;
    if (!thread)
        return;
    /* A signal that is already queued names this state, which another thread may get next. */
    signal_mask mask = thread_pool_lock() | SIGNAL_BIT(SIGPROF);
    timers_settle(thread);
    refresh_thread_name(thread);
    signal_stack_give_back(thread);
    this_thread.thread = NULL;
    this_thread.ended = true;
    lately_ended[next_ended++] = thread->tid;
    release(thread);
    thread_pool_unlock(&mask);
}

static void move_in(struct thread *thread)
{
    this_thread.thread = thread;
    thread->adopted_itself = true;
    thread->handle = pthread_self();
    if (has_end_key)
        pthread_setspecific(end_key, (void *)1);
    refresh_thread_name(thread);
    stack_t stack = {0}, ours = signal_stack_of(thread);
    if (KERNEL(SYS_sigaltstack, NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        KERNEL(SYS_sigaltstack, &ours, NULL);
    if (uses_precise_timer(thread) || survey_result() == CODE_CLEAN)
        arm_precise_timer(thread);
}

/* `reserved` is NULL or a blank state. */
static void adopt_self(struct thread *reserved, signal_mask *mask)
{
    int tid = (int)KERNEL(SYS_gettid);
    struct thread *thread = sampler.running ? thread_pool_find(tid) : NULL;
    if (thread && thread->adopted_itself) {
        /* An earlier thread with this id left by a raw exit. */
        release(thread);
        thread = NULL;
    }
    if (sampler.running && !thread) {
        thread = reserved ?: thread_pool_take();
        if (thread) {
            enrol(thread, tid);
        } else {
            count_loss(LOSS_NO_TIMER, 1);
            this_thread.ended = true;
        }
    }
    if (reserved && reserved != thread)
        thread_pool_give_back(reserved);
    if (!thread)
        return;
    move_in(thread);
    if (*mask & SIGNAL_BIT(SIGPROF))
        note_program_mask(*mask);
    *mask &= ~SIGNAL_BIT(SIGPROF);
}

struct thread *thread_adopt_caller(void)
{
    if (!__atomic_load_n(&sampler.running, __ATOMIC_ACQUIRE))
        return thread_in_bench();
    /* A vfork child has its parent's TLS, but is no thread of this process. */
    if (!this_thread.thread && !this_thread.ended && !in_vfork_child()) {
        LOCK_THREAD_POOL();
        if (!this_thread.thread)
            adopt_self(NULL, &pool_lock);
    }
    return this_thread.thread;
}

struct thread *thread_reserve(void)
{
    LOCK_THREAD_POOL();
    return thread_pool_take();
}

void thread_adopt_new(struct thread *reserved)
{
    LOCK_THREAD_POOL();
    if (this_thread.thread)
        thread_pool_give_back(reserved);
    else
        adopt_self(reserved, &pool_lock);
}

void thread_unreserve(struct thread *reserved)
{
    LOCK_THREAD_POOL();
    thread_pool_give_back(reserved);
}

/* Returns NULL for a thread that needs nothing. */
static struct thread *adopt_other(int tid)
{
    if (!sampler.running || tid == threads_unsampled_tid || thread_pool_find(tid) ||
        !task_is_alive(tid))
        return NULL;
    struct thread *thread = thread_pool_take();
    if (thread)
        enrol(thread, tid);
    return thread;
}

/* A thread that was adopted from outside ends without telling us. */
static void release_the_dead(void)
{
    FOR_EACH_THREAD(thread) {
        if (!thread->adopted_itself && !task_is_alive(thread->tid))
            release(thread);
    }
}

static void adopt_listed(int tid)
{
    for (size_t i = 0; i < sizeof lately_ended / sizeof *lately_ended; i++)
        if (lately_ended[i] == tid)
            return;
    struct thread *thread = adopt_other(tid);
    if (thread)
        task_read_name(tid, thread->writer.record->name);
}

static void adopt_all(void)
{
    release_the_dead();
    tasks_for_each(adopt_listed);
}

void thread_adopt_other(int tid)
{
    LOCK_THREAD_POOL();
    release_the_dead();
    struct thread *thread = adopt_other(tid);
    if (thread && this_thread.thread)
        memcpy(thread->writer.record->name, this_thread.thread->writer.record->name,
               THREAD_NAME_SIZE);
}

void threads_adopt_all(void)
{
    LOCK_THREAD_POOL();
    adopt_all();
}

void threads_adopt_strangers(void)
{
    uint32_t count = tasks_count();
    if (count && count != thread_pool_count() + (threads_unsampled_tid != 0) && !in_vfork_child())
        threads_adopt_all();
}

void threads_look_around(uint64_t now_ns)
{
    static uint64_t next_ns;
    uint64_t due_ns = __atomic_load_n(&next_ns, __ATOMIC_RELAXED);
    if (now_ns < due_ns)
        return;
    __atomic_store_n(&next_ns, now_ns + LOOK_AROUND_NS, __ATOMIC_RELAXED);
    if (due_ns)
        threads_adopt_strangers();
}

static bool create_end_key(void)
{
    return has_end_key = has_end_key || pthread_key_create(&end_key, end_own_thread) == 0;
}

void threads_start(void)
{
    create_end_key();
    LOCK_THREAD_POOL();
    release_the_dead();
    __atomic_store_n(&sampler.running, true, __ATOMIC_RELEASE);
    FOR_EACH_THREAD(thread) {
        start_timers(thread);
    }
    if (!this_thread.thread && !this_thread.ended)
        adopt_self(NULL, &pool_lock);
    else if (this_thread.thread && uses_precise_timer(this_thread.thread))
        arm_precise_timer(this_thread.thread);
    if (!__libc_single_threaded)
        adopt_all();
}

void threads_count_cpu_time(void)
{
    uint64_t now_ns = monotonic_ns();
    LOCK_THREAD_POOL();
    FOR_EACH_THREAD(thread) {
        if (sampler.running)
            count_cpu_time(thread, cpu_clock_ns(cpu_clock_of_thread(thread->tid)), now_ns);
    }
    if (this_thread.thread)
        refresh_thread_name(this_thread.thread);
}

void threads_stop(void)
{
    /* Timers first: once the sampler is not running, the wrappers hold nothing back. */
    LOCK_THREAD_POOL();
    FOR_EACH_THREAD(thread) {
        timers_delete(thread);
    }
    __atomic_store_n(&sampler.running, false, __ATOMIC_RELEASE);
}

void threads_await_quiet(void)
{
    int self = (int)KERNEL(SYS_gettid), pauses = 0;
    FOR_EACH_THREAD(thread) {
        while (thread->tid != self && task_is_in_sampler(thread->tid) && pauses++ < MOST_PAUSES)
            sleep_briefly(PAUSE_NS);
    }
}

void thread_note_name(uintptr_t handle, const char *name)
{
    LOCK_THREAD_POOL();
    FOR_EACH_THREAD(thread) {
        if (thread->handle != handle)
            continue;
        thread_writer_rename(&thread->writer, name, monotonic_ns());
        return;
    }
}

static void set_has_bench(struct thread *usual, bool has_bench)
{
    usual->has_bench = has_bench;
    if (!sampler.running || sampler.plan.timer == TIMER_TICK)
        return;
    count_cpu_time(usual, cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID), monotonic_ns());
    timers_delete(usual);
    start_timers(usual);
    if (uses_precise_timer(usual))
        arm_precise_timer(usual);
}

struct thread *thread_begin_bench(const struct plan *plan, struct recording_header *activity)
{
    struct thread *usual = thread_adopt_caller() ?: this_thread.thread;
    if (create_end_key())
        pthread_setspecific(end_key, (void *)1);
    LOCK_THREAD_POOL();
    struct thread *thread = thread_pool_take();
    if (!thread)
        return NULL;
    if (usual)
        set_has_bench(usual, true);
    thread->bench = activity;
    thread->usual = usual;
    thread->account.muted = true;
    thread->tid = (int)KERNEL(SYS_gettid);
    thread->timers.tick = thread->timers.precise = NO_TIMER;
    add_record(thread);
    refresh_thread_name(thread);
    timers_create(thread, plan);
    arm_precise_timer(thread);
    this_thread.thread = thread;
    threads_in_bench++;
    zones_update_gate();
    return thread;
}

void thread_end_bench(void)
{
    struct thread *thread = thread_in_bench();
    if (!thread)
        return;
    /* A signal that is already queued names this state, so it must arrive first. */
    timers_delete(thread);
    change_signal_mask(SIG_SETMASK, change_signal_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGPROF)));
    struct thread *usual = thread->usual;
    signal_mask mask = thread_pool_lock();
    this_thread.thread = usual;
    signal_stack_give_back(thread);
    release(thread);
    threads_in_bench--;
    zones_update_gate();
    if (usual)
        set_has_bench(usual, false);
    thread_pool_unlock(&mask);
}

void threads_forget_parent(void)
{
    if (thread_in_bench()) {
        signal_stack_give_back(this_thread.thread);
        this_thread.thread = this_thread.thread->usual;
    }
    threads_in_bench = 0;
    survey_forget_readers();
    zones_update_gate();
    for (struct thread *other = thread_pool_first(); other; other = other->pool.next)
        if (other != this_thread.thread)
            zones_discard(other);
    struct thread *thread = this_thread.thread;
    threads_unsampled_tid = 0;
    sampler.running = false;
    thread_pool_reset(thread);
    if (!thread) {
        /* If it was adopted from outside, its state has just gone back to the pool. */
        for (struct thread *spare = thread_pool_first(); spare; spare = spare->pool.next)
            signal_stack_give_back(spare);
        return;
    }
    thread->lends_tls = thread->sent_sigprof = thread->has_bench = thread->calls.needs_step = false;
    thread_pool_assign(thread, sampler.pid);
    add_record(thread);
    refresh_thread_name(thread);
    zones_after_fork(thread);
}
