#include "capture/handler/lockstep.h"

/* In samples. */
enum {
    FIRST_PATIENCE = 16,
    MOST_PATIENCE = 4096,
    PATTERN_STAY = 2048,
    FIRST_CREDIT = 12,
    LEAST_REWARD = 6,
    MOST_CREDIT = 64,
    LONGEST_PATTERN = 12,
    LEAST_PATTERN_WINDOW = 28,
    SAMPLES_PER_PATTERN_SEARCH = 4,
};

/* By suspicion: the samples on the tick before a stay off it, and the most that the stay lasts.
 * Those on the tick may be wrong, but only they can show a suspicion to be false. */
static const struct {
    uint32_t wait, limit;
} stays[] = {{FIRST_PATIENCE, 24}, {3, 72}, {3, 216}, {3, 648}, {6, 1944}, {12, 5832}};
enum { LITTLE_DOUBT = 3, MOST_SUSPICION = sizeof stays / sizeof *stays - 1 };

enum { PATTERN_REPEATS = 5, REWARD_POWER = 12 };
enum { SAMPLE = 256 };          /* what one sample costs, in credit */
enum { SAME_PLACE_BYTES = 16 }; /* a loop's samples spread over at least this much */

static uint32_t depth_of(const struct walk *walk)
{
    return walk->count < LOCKSTEP_DEPTH ? walk->count : LOCKSTEP_DEPTH;
}

static uint32_t frame_at(const struct walk *walk, uint32_t depth)
{
    const struct frame *frame = &walk->frames[walk->count - 1 - depth];
    return (uint32_t)frame->address + (frame->module << 16);
}

static void note_place(struct place *place, const struct walk *walk)
{
    place->depth = depth_of(walk);
    for (uint32_t i = 0; i < place->depth; i++)
        place->frames[i] = frame_at(walk, i);
}

static struct step step_from(const struct place *place, const struct walk *walk)
{
    struct step step = {0};
    for (uint32_t i = 0; i < depth_of(walk) && i < place->depth && !step.jump; i++)
        step = (struct step){i, (int32_t)(frame_at(walk, i) - place->frames[i])};
    return step;
}

static int64_t magnitude(int64_t value)
{
    return value < 0 ? -value : value;
}

static bool is_wider(struct step step, struct step other)
{
    return step.depth != other.depth
               ? step.depth < other.depth
               : magnitude(step.jump) > 2 * magnitude(other.jump) + SAME_PLACE_BYTES;
}

static struct step step_before(const struct lockstep *lockstep, uint32_t back)
{
    return lockstep->steps[(lockstep->step_count - 1 - back) % LOCKSTEP_STEPS];
}

static int64_t jump_at(struct step step, uint32_t depth)
{
    return step.depth == depth ? step.jump : 0;
}

/* Judged in the outermost function where the samples part ways, whatever happens below it. */
static bool repeats_every(const struct lockstep *lockstep, uint32_t period)
{
    uint32_t window = PATTERN_REPEATS * period;
    window = window > LEAST_PATTERN_WINDOW ? window : LEAST_PATTERN_WINDOW;
    if (window >= lockstep->unbroken)
        return false;
    struct step widest = step_before(lockstep, 0);
    for (uint32_t back = 1; back < window; back++) {
        struct step step = step_before(lockstep, back);
        if (step.depth < widest.depth ||
            magnitude(jump_at(step, widest.depth)) > magnitude(widest.jump))
            widest = step;
    }
    for (uint32_t back = period; back < window; back++)
        if (4 * magnitude(jump_at(step_before(lockstep, back), widest.depth) -
                          jump_at(step_before(lockstep, back - period), widest.depth)) >=
            magnitude(widest.jump))
            return false;
    return true;
}

static bool shows_pattern(const struct lockstep *lockstep)
{
    if (lockstep->unbroken % SAMPLES_PER_PATTERN_SEARCH != 0)
        return false;
    for (uint32_t period = 2; period <= LONGEST_PATTERN; period++)
        if (repeats_every(lockstep, period))
            return true;
    return false;
}

static int32_t steps_known(const struct lockstep *lockstep)
{
    return lockstep->step_count < LOCKSTEP_STEPS ? (int32_t)lockstep->step_count : LOCKSTEP_STEPS;
}

static int32_t steps_narrower(const struct lockstep *lockstep, struct step step)
{
    int32_t narrower = 0;
    for (int32_t i = 0; i < steps_known(lockstep); i++)
        narrower += is_wider(step, lockstep->steps[i]);
    return narrower;
}

/* Only a step that is wider than nearly all of the tick's earns much, and more as more of those are
 * known. Unless the tick misleads, the average is less than the one sample that each step costs. */
static int32_t credit_for(const struct lockstep *lockstep, struct step step)
{
    int32_t known = steps_known(lockstep), narrower = steps_narrower(lockstep, step);
    int32_t credit = SAMPLE * (LEAST_REWARD + known / 16);
    for (int power = 0; power < REWARD_POWER; power++)
        credit = credit * narrower / (known ?: 1);
    return credit;
}

/* If the tick always meets a small part of the round, the samples off it agree with each other. */
static struct step step_off_tick(const struct lockstep *lockstep, const struct walk *walk)
{
    struct step from_tick = step_from(&lockstep->last_on_tick, walk);
    return steps_narrower(lockstep, from_tick) == steps_known(lockstep)
               ? from_tick
               : step_from(&lockstep->last, walk);
}

/* One as wide as those that paid for the last stay shows that the program has merely moved on to
 * other work. */
static void keep_step(struct lockstep *lockstep, struct step step)
{
    if (!is_wider(lockstep->evidence, step))
        lockstep->suspicion = 0;
    lockstep->steps[lockstep->step_count++ % LOCKSTEP_STEPS] = step;
}

enum advice lockstep_on_tick(struct lockstep *lockstep, const struct walk *walk)
{
    if (lockstep->unbroken++ > 0)
        keep_step(lockstep, step_from(&lockstep->last, walk));
    note_place(&lockstep->last, walk);
    /* The thread was sent back early, or sampling was stopped. */
    if (lockstep->stay_left)
        lockstep->stay_left = lockstep->suspicion = 0;
    uint32_t wait =
        stays[lockstep->suspicion].wait + (lockstep->suspicion ? 0 : lockstep->patience);
    if (lockstep->given_up)
        return STAY_ON_TICK;
    if (shows_pattern(lockstep))
        return LEAVE_TICK;
    return lockstep->unbroken >= wait ? CHECK_OFF_TICK : STAY_ON_TICK;
}

void lockstep_leave_tick(struct lockstep *lockstep, enum advice advice)
{
    if (advice == LEAVE_TICK) {
        lockstep->found = true;
        lockstep->stay_left = PATTERN_STAY;
        lockstep->credit = SAMPLE * PATTERN_STAY;
    } else {
        lockstep->stay_left = stays[lockstep->suspicion].limit;
        lockstep->credit = SAMPLE * FIRST_CREDIT * (1 + (int32_t)lockstep->suspicion);
    }
    uint32_t longer = 3 * lockstep->patience + 2 * FIRST_PATIENCE;
    if (!lockstep->suspicion)
        lockstep->patience = longer < MOST_PATIENCE ? longer : MOST_PATIENCE;
    lockstep->unbroken = 0;
    lockstep->last_on_tick = lockstep->last;
}

/* Any one step may be a fluke, so this keeps the wider of the last two. */
static void note_evidence(struct lockstep *lockstep, struct step step)
{
    lockstep->evidence = is_wider(lockstep->last_paid, step) ? lockstep->last_paid : step;
    lockstep->last_paid = step;
}

bool lockstep_off_tick(struct lockstep *lockstep, const struct walk *walk)
{
    struct step step = step_off_tick(lockstep, walk);
    int32_t earned = credit_for(lockstep, step);
    if (earned > SAMPLE)
        note_evidence(lockstep, step);
    if (lockstep->credit <= MOST_CREDIT * SAMPLE)
        lockstep->credit += earned;
    note_place(&lockstep->last, walk);
    lockstep->credit -= SAMPLE;
    if (lockstep->credit < 0) {
        lockstep->suspicion -= lockstep->suspicion > 0;
        lockstep->stay_left = 0;
    } else if (--lockstep->stay_left == 0) {
        lockstep->suspicion += lockstep->suspicion < MOST_SUSPICION;
    }
    if (lockstep->suspicion >= LITTLE_DOUBT) {
        lockstep->found = true;
        lockstep->patience = 0;
    }
    return lockstep_is_off_tick(lockstep);
}

void lockstep_give_up(struct lockstep *lockstep)
{
    lockstep->given_up = true;
}
