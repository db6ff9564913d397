/* Tells from a thread's stacks alone whether its work is in step with the tick, so that the tick
 * meets it at the same few points of each round. It touches nothing but its own state.
 *
 * The evidence is how far each sample lies from the one before. A loop that spans several
 * ticks shows in those steps as a pattern. One that fits a whole number of times into a tick looks
 * like a long phase, so now and then a few samples are taken off the tick, to see if they step
 * wider. Such a stay off the tick goes on while wide steps pay for it. One that lasts to its limit
 * raises the suspicion, and is soon followed by a longer one; one that runs out lowers it. With no
 * suspicion, the gaps between stays grow. tests/unit/test_lockstep.c measures the outcome. */
#pragma once

#include "capture/handler/walk.h"

enum { LOCKSTEP_STEPS = 64, LOCKSTEP_DEPTH = 256 };

/* The outer part of a stack, from the root. */
struct place {
    uint32_t depth, frames[LOCKSTEP_DEPTH];
};

/* Two stacks share `depth` frames from the root, and the next ones lie `jump` bytes apart. */
struct step {
    uint32_t depth;
    int32_t jump;
};

/* All zero knows nothing. */
struct lockstep {
    uint32_t step_count; /* between samples on the tick; the last of them are in `steps` */
    uint32_t unbroken;   /* samples on the tick since the last one off it */
    uint32_t patience;   /* how many more of those than at first to wait for before a check */
    uint32_t suspicion;  /* rises with each stay off the tick that lasts to its limit */
    uint32_t stay_left;  /* samples until that limit; 0 on the tick */
    int32_t credit;      /* the stay ends early if this runs out */
    bool found;          /* it has been in step, beyond much doubt */
    bool given_up;
    struct step last_paid, evidence; /* of the steps that earned it */
    struct step steps[LOCKSTEP_STEPS];
    struct place last, last_on_tick;
};

enum advice { STAY_ON_TICK, CHECK_OFF_TICK, LEAVE_TICK };

/* Takes each sample on the tick. The second is for when its advice is followed. */
enum advice lockstep_on_tick(struct lockstep *lockstep, const struct walk *walk);
void lockstep_leave_tick(struct lockstep *lockstep, enum advice advice);

/* Takes each sample from then on. False once the thread should go back. */
bool lockstep_off_tick(struct lockstep *lockstep, const struct walk *walk);

/* For a thread that is not safe off the tick, and must never be advised to leave it again. */
void lockstep_give_up(struct lockstep *lockstep);

static inline bool lockstep_is_off_tick(const struct lockstep *lockstep)
{
    return lockstep->stay_left > 0;
}
