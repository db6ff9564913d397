/* Which timer a thread uses when the user has not said. There is one rule:
 *
 *     It uses the precise timer if that is safe, and either cheap or needed.
 *
 * Needed: the number of ticks that meet the thread is not what its CPU time predicts.
 * Cheap: few signals are wasted on it, which they are when it runs in very short bursts.
 * Safe: no signal has met it in a call that nothing guards, and the process has no code to make
 * one. If it has such code, the timer must be needed, and the thread must pass a trial in which it
 * blocks nowhere but in wrappers.
 *
 * Pure and signal-safe. Only machine.c calls it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a wasted signal counts for. A probe and a masked call count for less. */
enum { WASTED_SIGNAL = 64, WASTED_PROBE = 16, WASTED_MASKING = 1 };

/* The counts are totals since the thread began. */
struct review {
    uint64_t ticked_ns;        /* its CPU time as the kernel's ticks have counted it */
    uint64_t unwrapped_blocks; /* times that it blocked outside wrappers; kept only in a trial */
    uint64_t masked_calls;
    bool code_is_clean; /* all of the process's code is known to block only through libc */
};

/* All zero is a new thread's. */
struct timer_choice {
    uint64_t wasted; /* since the last review */
    bool exposed;    /* a signal has met a call that nothing guards */

    uint64_t reviewed_cpu_ns;
    struct review last;
    uint64_t window_cpu_ns, window_ticked_ns; /* the recent past, by each of the two clocks */
    uint64_t debt_ns;                         /* CPU time that must pass to make up for waste */
    uint32_t demotions;                       /* lately, for waste */
    enum { TRIAL_NONE, TRIAL_RUNNING, TRIAL_PASSED } trial;
    uint64_t trial_start_ns;
};

bool choice_is_due(const struct timer_choice *choice, uint64_t tick_ns, uint64_t cpu_ns);

/* Returns whether the thread should use the precise timer from now on. */
bool choice_review(struct timer_choice *choice, uint64_t tick_ns, bool is_precise, uint64_t now_ns,
                   uint64_t cpu_ns, const struct review *review);
