#include "capture/timers/choice.h"

enum {
    TICKS_PER_REVIEW = 4,
    WINDOW_TICKS = 512,
    /* One wasted signal in this much CPU time is cheap, and so is a burst of this many. */
    CPU_NS_PER_WASTED_SIGNAL = 800000,
    SIGNALS_ALLOWED = 48,
    ALLOWED_DEBT_NS = SIGNALS_ALLOWED * CPU_NS_PER_WASTED_SIGNAL,
    MOST_DEMOTIONS = 6,
    TRIAL_NS = 200000000,
};

bool choice_is_due(const struct timer_choice *choice, uint64_t tick_ns, uint64_t cpu_ns)
{
    return cpu_ns >= choice->reviewed_cpu_ns + TICKS_PER_REVIEW * tick_ns ||
           choice->wasted >= SIGNALS_ALLOWED * WASTED_SIGNAL / 4;
}

/* By over three standard errors, and by over a quarter. */
static bool tick_miscounts(const struct timer_choice *choice, uint64_t tick_ns)
{
    uint64_t cpu_ns = choice->window_cpu_ns, ticked_ns = choice->window_ticked_ns;
    uint64_t larger_ns = cpu_ns > ticked_ns ? cpu_ns : ticked_ns;
    uint64_t error_ns = cpu_ns > ticked_ns ? cpu_ns - ticked_ns : ticked_ns - cpu_ns;
    return (double)error_ns * (double)error_ns > 9.0 * (double)larger_ns * (double)tick_ns &&
           error_ns > larger_ns / 4;
}

static void update_window(struct timer_choice *choice, uint64_t tick_ns, uint64_t used_ns,
                          uint64_t ticked_ns)
{
    choice->window_cpu_ns += used_ns;
    choice->window_ticked_ns += ticked_ns;
    if (choice->window_cpu_ns + choice->window_ticked_ns > tick_ns * 2 * WINDOW_TICKS) {
        choice->window_cpu_ns /= 2;
        choice->window_ticked_ns /= 2;
    }
}

/* A thread that runs up too much debt stays on the tick until it is paid, and each time that
 * happens soon again, for twice as long. */
static bool is_cheap(struct timer_choice *choice, bool is_precise, uint64_t used_ns,
                     uint64_t wasted)
{
    uint64_t debt_ns = choice->debt_ns + wasted * (CPU_NS_PER_WASTED_SIGNAL / WASTED_SIGNAL);
    choice->debt_ns = debt_ns > used_ns ? debt_ns - used_ns : 0;
    if (!is_precise)
        return choice->debt_ns == 0;
    if (choice->debt_ns == 0 && choice->demotions > 0)
        choice->demotions--;
    if (choice->debt_ns <= ALLOWED_DEBT_NS)
        return true;
    choice->demotions += choice->demotions < MOST_DEMOTIONS;
    choice->debt_ns = (uint64_t)ALLOWED_DEBT_NS << choice->demotions;
    return false;
}

static bool passes_trial(struct timer_choice *choice, uint64_t now_ns, bool blocked_unwrapped)
{
    if (choice->trial == TRIAL_NONE) {
        choice->trial = TRIAL_RUNNING;
        choice->trial_start_ns = now_ns;
    } else if (choice->trial == TRIAL_RUNNING && blocked_unwrapped) {
        /* The next trial waits for new evidence. */
        choice->trial = TRIAL_NONE;
        choice->window_cpu_ns = choice->window_ticked_ns = 0;
    } else if (now_ns - choice->trial_start_ns >= TRIAL_NS) {
        choice->trial = TRIAL_PASSED;
    }
    return choice->trial == TRIAL_PASSED;
}

bool choice_review(struct timer_choice *choice, uint64_t tick_ns, bool is_precise, uint64_t now_ns,
                   uint64_t cpu_ns, const struct review *review)
{
    const struct review last = choice->last;
    uint64_t used_ns = cpu_ns - choice->reviewed_cpu_ns;
    uint64_t wasted = choice->wasted + WASTED_MASKING * (review->masked_calls - last.masked_calls);
    choice->last = *review;
    choice->reviewed_cpu_ns = cpu_ns;
    choice->wasted = 0;
    update_window(choice, tick_ns, used_ns, review->ticked_ns - last.ticked_ns);

    bool needed = tick_miscounts(choice, tick_ns);
    bool cheap = is_cheap(choice, is_precise, used_ns, wasted);
    if (!choice->exposed && !review->code_is_clean && needed)
        return passes_trial(choice, now_ns, review->unwrapped_blocks != last.unwrapped_blocks);
    choice->trial = TRIAL_NONE;
    return !choice->exposed && review->code_is_clean && (cheap || needed);
}
