/* The active clock runs only while a recording takes samples: inside its window and not paused.
 *
 * All of a pause lives in one word of the shared header, so any process may pause or resume, and a
 * signal handler may read the clock, without a lock. The word's lowest bit says "paused". Above it
 * is the clock's frozen reading if so, and otherwise the time spent in earlier pauses. */
#pragma once

#include "format/recording.h"

static inline uint64_t time_in_window(const struct recording_header *recording, uint64_t now_ns)
{
    uint64_t end_ns = now_ns < recording->window_end_ns ? now_ns : recording->window_end_ns;
    return end_ns > recording->window_start_ns ? end_ns - recording->window_start_ns : 0;
}

static inline uint64_t active_clock_reading(uint64_t pause_word, uint64_t in_window_ns)
{
    uint64_t value = pause_word >> 1;
    if (pause_word & 1)
        return value;
    return in_window_ns > value ? in_window_ns - value : 0;
}

/* `now_ns` is CLOCK_MONOTONIC, here and below. */
static inline uint64_t active_clock_ns(const struct recording_header *recording, uint64_t now_ns)
{
    return active_clock_reading(__atomic_load_n(&recording->pause_word, __ATOMIC_RELAXED),
                                time_in_window(recording, now_ns));
}

static inline bool recording_is_paused(const struct recording_header *recording)
{
    return __atomic_load_n(&recording->pause_word, __ATOMIC_RELAXED) & 1;
}

static inline bool recording_is_active(const struct recording_header *recording, uint64_t now_ns)
{
    return !recording_is_paused(recording) && now_ns >= recording->window_start_ns &&
           now_ns < recording->window_end_ns;
}

/* Only then can a total that the kernel keeps for a whole process be used. */
static inline bool recording_covers_whole_run(const struct recording_header *recording)
{
    return recording->generation == 0 && recording->pause_word == 0 &&
           recording->window_start_ns == recording->start_ns &&
           recording->window_end_ns == UINT64_MAX;
}

/* Returns whether that changed anything. */
static inline bool recording_set_paused(struct recording_header *recording, bool paused,
                                        uint64_t now_ns)
{
    uint64_t in_window_ns = time_in_window(recording, now_ns);
    uint64_t word = __atomic_load_n(&recording->pause_word, __ATOMIC_RELAXED), next;
    do {
        if ((word & 1) == paused)
            return false;
        uint64_t active_ns = active_clock_reading(word, in_window_ns);
        uint64_t idle_ns = in_window_ns > active_ns ? in_window_ns - active_ns : 0;
        next = paused ? active_ns << 1 | 1 : idle_ns << 1;
    } while (!__atomic_compare_exchange_n(&recording->pause_word, &word, next, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return true;
}
