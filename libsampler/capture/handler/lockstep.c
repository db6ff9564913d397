#include "capture/handler/lockstep.h"

/* In samples. */
enum {
    FIRST_PATIENCE = 16,
    MOST_PATIENCE = 4096,
    PATTERN_STAY = 2048,
    FIRST_CREDIT = 12,
    LEAST_REWARD = 10,
    MOST_CREDIT = 64,
    LONGEST_PATTERN = 12,
    LEAST_PATTERN_WINDOW = 28,
    SAMPLES_PER_PATTERN_SEARCH = 4,
};

/* By suspicion: the samples on the tick before a stay off it, and the most that the stay lasts.
 * Those on the tick may be wrong, but only they can show a suspicion to be false. */
static const struct {
    uint32_t wait, limit;
} stays[] = {{FIRST_PATIENCE, 24}, {2, 72}, {2, 216}, {4, 648}, {24, 1944}, {32, 5832}};
enum { LITTLE_DOUBT = 3, MOST_SUSPICION = sizeof stays / sizeof *stays - 1 };

enum { PATTERN_REPEATS = 5, REWARD_POWER = 12 };
enum { SAMPLE = 256 };          /* the unit of credit */
enum { SAME_PLACE_BYTES = 16 }; /* a loop's samples spread over at least this much */

static uint32_t depth_of(const struct walk *walk)
{
    return walk->count < LOCKSTEP_DEPTH ? walk->count : LOCKSTEP_DEPTH;
}

static uint32_t place_at(const struct walk *walk, uint32_t depth)
{
    const struct frame *frame = &walk->frames[walk->count - 1 - depth];
    return (uint32_t)frame->address + (frame->module << 16);
}

static struct step step_to(const struct lockstep *lockstep, const struct walk *walk)
{
    struct step step = {0};
    for (uint32_t i = 0; i < depth_of(walk) && i < lockstep->last_depth && !step.jump; i++)
        step = (struct step){i, (int32_t)(place_at(walk, i) - lockstep->last[i])};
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
    if (lockstep->unbroken % SAMPLES_PER_PATTERN_SEARCH != 1)
        return false;
    for (uint32_t period = 2; period <= LONGEST_PATTERN; period++)
        if (repeats_every(lockstep, period))
            return true;
    return false;
}

bool lockstep_on_tick(struct lockstep *lockstep, const struct walk *walk)
{
    if (lockstep->unbroken++ > 0)
        lockstep->steps[lockstep->step_count++ % LOCKSTEP_STEPS] = step_to(lockstep, walk);
    lockstep->last_depth = depth_of(walk);
    for (uint32_t i = 0; i < lockstep->last_depth; i++)
        lockstep->last[i] = place_at(walk, i);
    /* Something else has ended its stay. */
    if (lockstep->stay_left)
        lockstep->stay_left = lockstep->suspicion = 0;
    uint32_t wait =
        stays[lockstep->suspicion].wait + (lockstep->suspicion ? 0 : lockstep->patience);
    return !lockstep->given_up && (lockstep->unbroken >= wait || shows_pattern(lockstep));
}

void lockstep_leave_tick(struct lockstep *lockstep)
{
    if (shows_pattern(lockstep)) {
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
}

/* Only a step that is wider than nearly all of the tick's earns much, and more as more of those are
 * known. Unless the tick misleads, the average is less than the one sample that each step costs. */
static int32_t credit_for(const struct lockstep *lockstep, struct step step)
{
    int32_t known =
        lockstep->step_count < LOCKSTEP_STEPS ? (int32_t)lockstep->step_count : LOCKSTEP_STEPS;
    int32_t narrower = 0;
    for (int32_t i = 0; i < known; i++)
        narrower += is_wider(step, lockstep->steps[i]);
    int32_t credit = SAMPLE * (LEAST_REWARD + known / 8);
    for (int power = 0; power < REWARD_POWER; power++)
        credit = credit * narrower / (known ?: 1);
    return credit;
}

/* A real change of phase earns credit too, but only until the next sample on the tick. */
bool lockstep_off_tick(struct lockstep *lockstep, const struct walk *walk)
{
    if (lockstep->credit <= MOST_CREDIT * SAMPLE)
        lockstep->credit += credit_for(lockstep, step_to(lockstep, walk));
    lockstep->credit -= SAMPLE;
    if (lockstep->credit < 0) {
        lockstep->suspicion -= lockstep->suspicion > 0;
        lockstep->stay_left = 0;
    } else if (--lockstep->stay_left == 0) {
        lockstep->suspicion += lockstep->suspicion < MOST_SUSPICION;
        lockstep->found |= lockstep->suspicion >= LITTLE_DOUBT;
    }
    return lockstep_is_off_tick(lockstep);
}

void lockstep_give_up(struct lockstep *lockstep)
{
    lockstep->given_up = true;
}
