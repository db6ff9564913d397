#include "capture/process/session.h"

#include "capture/handler/module_files.h"
#include "capture/handler/rules.h"
#include "capture/handler/signal_stack.h"
#include "capture/heap/heap.h"
#include "capture/linking/real.h"
#include "capture/process/loaded_code.h"
#include "capture/process/process.h"
#include "capture/process/unwinder.h"
#include "capture/signals/signal_stacks.h"
#include "capture/signals/signals.h"
#include "capture/threads/threads.h"
#include "capture/threads/watchdog.h"
#include "capture/zones/zones.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

static struct recording_file file;
static struct settings api_settings; /* for a fork child's own recording */
static bool prepared, started, needs_watchdog, confined;

bool session_is_confined(void)
{
    return confined;
}

bool session_is_open(void)
{
    return sampler.writer.recording && !confined;
}

const struct recording_file *session_file(void)
{
    return session_is_open() && file.path[0] ? &file : NULL;
}

static void use_recording(bool forked)
{
    sampler_use_recording(file.header, file.mapped_size);
    process_add_modules();
    process_enrol(forked);
    zones_update_gate();
    heap_start();
}

static void start_sampling(void)
{
    const struct recording_header *recording = sampler.writer.recording;
    sampler.tick_ns = kernel_tick_ns();
    bool at_tick_rate = recording->rate_hz == kernel_tick_hz();
    struct plan plan = {.period_ns = at_tick_rate ? sampler.tick_ns
                                                  : NS_PER_SECOND / (recording->rate_hz ?: 1),
                        .wall = recording->clock == SAMPLING_WALL};
    plan.tick_ns = sampler.tick_ns;
    /* Without the wrappers, nothing would guard a call against the precise timer. */
    plan.timer = plan.wall || plan.period_ns < plan.tick_ns         ? TIMER_PRECISE
                 : recording->timer == TIMER_AUTO && needs_watchdog ? TIMER_TICK
                                                                    : recording->timer;
    if (plan.timer == TIMER_AUTO)
        loaded_code_update();
    sampler.plan = plan;
    signals_take_sigprof();
    threads_start();
    if (needs_watchdog)
        watchdog_start();
}

void session_attach(const struct recording_file *attached)
{
    file = *attached;
    use_recording(false);
    start_sampling();
}

bool session_create(const struct settings *settings, struct error_text *error_text)
{
    if (sampler.writer.recording)
        return true;
    api_settings = *settings;
    api_settings.paused = true;
    if (!session_prepare(error_text) ||
        !recording_create_in_memory(&file, &api_settings, error_text))
        return false;
    sampler.tick_ns = kernel_tick_ns();
    use_recording(false);
    return true;
}

int session_start(const struct settings *settings)
{
    if (started && !recording_is_paused(sampler.writer.recording))
        return -EALREADY;
    if (!session_file()) {
        api_settings = *settings;
        if (sampler.running)
            threads_stop();
        recording_configure(sampler.writer.recording, settings);
        heap_start();
    }
    started = true;
    recording_set_paused(sampler.writer.recording, false, monotonic_ns());
    if (!session_file())
        start_sampling();
    return 0;
}

int session_stop(void)
{
    if (!sampler.running || (session_file() && recording_is_paused(sampler.writer.recording)))
        return -EALREADY;
    started = false;
    threads_count_cpu_time();
    recording_set_paused(sampler.writer.recording, true, monotonic_ns());
    if (!session_file()) {
        threads_stop();
        watchdog_stop();
    }
    return 0;
}

void session_stop_for_good(void)
{
    if (sampler.running && session_file()) {
        process_end();
        threads_stop();
    } else if (sampler.running) {
        session_stop();
    }
    confined = true;
    threads_await_quiet();
    signals_let_go();
    sampler.pid = 0;
    sampler.process = 0;
}

void session_hold_signals(void)
{
    signal_mask held = ~(LIBC_SIGNALS | sampler.never_held);
    signal_mask before = change_signal_mask(SIG_BLOCK, held);
    if (this_thread.forking++ == 0)
        this_thread.held_for_fork = held & ~(before | SIGNAL_BIT(SIGKILL));
}

void session_release_signals(void)
{
    if (--this_thread.forking == 0)
        change_signal_mask(SIG_UNBLOCK, this_thread.held_for_fork);
}

void session_before_fork(void)
{
    session_hold_signals();
    rules_suspend_decoding();
}

/* Neither _exit nor fork may become a cancellation point. */
static void leave_uncancelled(struct recording_file *left)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    recording_leave(left);
    pthread_setcancelstate(state, NULL);
}

/* The parent's header stays mapped, to zeros, for whatever still points into it. */
static void replace_recording_in_memory(void *can_sample)
{
    struct error_text error_text;
    struct recording_file parents = file;
    api_settings.paused = recording_is_paused(sampler.writer.recording);
    *(bool *)can_sample &= recording_create_in_memory(&file, &api_settings, &error_text);
    parents.mapped_size = sampler.writer.mapped_size;
    leave_uncancelled(&parents);
    use_recording(true);
}

static void go_on_in_child(void)
{
    int error = errno;
    signal_mask mask = hold_all_signals();
    bool sampling = sampler.running;
    if (session_file())
        process_enrol(true);
    else if (session_is_open())
        run_on_spare_stack(replace_recording_in_memory, &sampling);
    watchdog_forget();
    threads_forget_parent();
    if (sampling && sampler.writer.recording->heap_interval)
        heap_forget_parent();
    if (sampling)
        threads_start();
    change_signal_mask(SIG_SETMASK, mask);
    errno = error;
}

void session_after_fork(bool in_child)
{
    rules_resume_decoding(in_child);
    if (in_child)
        go_on_in_child();
    session_release_signals();
}

static void after_fork_in_parent(void)
{
    session_after_fork(false);
}

static void after_fork_in_child(void)
{
    session_after_fork(true);
}

void session_watch_forks(void)
{
    static bool watching;
    if (!watching)
        pthread_atfork(session_before_fork, after_fork_in_parent, after_fork_in_child);
    watching = true;
}

bool session_prepare(struct error_text *error_text)
{
    if (prepared)
        return true;
    if (!bind_symbols()) {
        errno = ENOSYS;
        return set_error_text(error_text, "sampling needs glibc 2.35 or later");
    }
    sampler.clock_gettime = libc_symbol("clock_gettime");
    unwinder_prepare();
    session_watch_forks();
    needs_watchdog = !wrappers_are_active();
    if (!needs_watchdog)
        signals_watch_sigchld();
    return prepared = true;
}

void session_finish(void)
{
    static bool finished;
    if (!session_file() || in_vfork_child() ||
        __atomic_exchange_n(&finished, true, __ATOMIC_RELAXED))
        return;
    process_end();
    threads_stop();
    module_files_rescue();
    /* After mlockall(MCL_FUTURE), what replaces the mapping would become resident. */
    KERNEL(SYS_munlockall);
    file.mapped_size = sampler.writer.mapped_size;
    leave_uncancelled(&file);
}
