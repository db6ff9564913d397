#include "capture/timers/phase_lock.h"

#include "capture/threads/threads.h"

enum {
    SHORTEST_SLEEP_NS = 20000,
    QUICK_CALLS_WATCHED = 16, /* after so many that did not sleep, most calls go unwatched */
    HARMONICS = 20,           /* catches any period that is a multiple of the tick over 1 to 20 */
    UNLOCKED_WINDOWS_TOLERATED = 8,
};

/* Phases are sixteen-bit fractions of a turn. This is a cosine, near enough, times 1024. */
static int cosine(uint16_t phase)
{
    static const int16_t table[16] = {1024,  946,  724,  392,  0, -392, -724, -946,
                                      -1024, -946, -724, -392, 0, 392,  724,  946};
    return table[(uint16_t)(phase + 2048) >> 12];
}

/* A bit for each harmonic of the tick at which the wake-ups agree: as unit vectors, their mean is
 * longer than 0.7. Chance does that for one harmonic in about 600. */
static uint32_t locked_harmonics(const uint16_t phases[PHASES_KEPT])
{
    const int64_t least_length = 1024 * PHASES_KEPT * 7 / 10;
    uint32_t locked = 0;
    for (unsigned harmonic = 1; harmonic <= HARMONICS; harmonic++) {
        int64_t x = 0, y = 0;
        for (int i = 0; i < PHASES_KEPT; i++) {
            x += cosine(phases[i] * harmonic);
            y += cosine(phases[i] * harmonic - 16384);
        }
        locked |= (uint32_t)(x * x + y * y > least_length * least_length) << harmonic;
    }
    return locked;
}

static void set_trial(struct thread *thread, bool on_trial)
{
    thread->careful = thread->phase_watch.on_trial = on_trial;
}

static void judge_window(struct thread *thread, uint64_t now_ns)
{
    struct phase_watch *watch = &thread->phase_watch;
    uint32_t earlier = watch->harmonics;
    watch->harmonics = locked_harmonics(watch->phases);
    watch->unlocked_windows = watch->harmonics & earlier ? 0 : watch->unlocked_windows + 1;
    if (thread->precise) {
        if (watch->unlocked_windows > UNLOCKED_WINDOWS_TOLERATED)
            thread_make_imprecise(thread);
    } else if (watch->on_trial && watch->unlocked_windows == 0) {
        set_trial(thread, false);
        thread_make_precise(thread, false);
    } else {
        set_trial(thread, watch->harmonics && now_ns >= watch->next_trial_ns);
    }
}

uint64_t phase_watch_before(struct thread *thread)
{
    struct phase_watch *watch = &thread->phase_watch;
    uint64_t now_ns = monotonic_ns();
    if (watch->on_trial && times_thread_blocked() != watch->switches) {
        /* Each failure doubles the wait for the next trial, up to a few seconds. */
        watch->next_trial_ns =
            now_ns + (sampler.tick_ns << (watch->failures < 10 ? watch->failures : 10));
        watch->failures++;
        set_trial(thread, false);
    }
    return now_ns;
}

void phase_watch_after(struct thread *thread, uint64_t before_ns)
{
    struct phase_watch *watch = &thread->phase_watch;
    uint64_t now_ns = monotonic_ns();
    bool slept = now_ns - before_ns >= SHORTEST_SLEEP_NS;
    watch->quick_calls = slept ? 0 : watch->quick_calls + 1;
    thread->calls_to_skip =
        watch->quick_calls < QUICK_CALLS_WATCHED ? 0 : (int32_t)random_below(thread, 32);
    /* A random gap spreads the wake-ups that are kept over many ticks, without favouring a phase.
     */
    if (slept && now_ns >= watch->next_phase_ns) {
        watch->next_phase_ns = now_ns + random_below(thread, sampler.tick_ns);
        uint32_t at = watch->count++ % PHASES_KEPT;
        watch->phases[at] = now_ns % sampler.tick_ns * 65536 / sampler.tick_ns;
        if (at == PHASES_KEPT - 1)
            judge_window(thread, now_ns);
    }
    if (watch->on_trial)
        watch->switches = times_thread_blocked();
}
