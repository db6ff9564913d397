#include "capture/heap/chance.h"

#include "format/hash.h"

#define LN_2 0.6931471805599453

enum {
    BOTH_HALVES = 3,
    CERTAIN_INTERVALS = 24, /* from this size on, the chance of a miss is below 1e-10 */

    /* Costs, in frames walked, of which one takes about 10 ns. */
    COST_OF_SAMPLE = 40,
    COST_OF_RECORD = 30,
    COST_OF_COLD_WALK = 300,
    NS_TO_EARN_ONE = 2000,
    MOST_CREDIT = 500000,
    CREDIT_FOR_A_CHANGE = 30000, /* samples enough to judge the new interval by */
    /* From here on, each doubling shows in the error of an ordinary heap, and so comes later. */
    COARSE_INTERVAL = 32 << 10,
    CREDIT_WHEN_COARSE = 200000,
};

static uint64_t next_random(uint64_t *random)
{
    *random += UINT64_C(0x9e3779b97f4a7c15);
    return mix_hash(mix_hash(0, *random), *random);
}

/* -ln(u) for a uniform u. The sampler links no libm. */
static double random_exponential(uint64_t *random)
{
    uint64_t bits = next_random(random) | 1;
    int halvings = __builtin_clzl(bits);
    double mantissa = (double)(bits << halvings >> 11) * 0x1p-53; /* in [0.5, 1) */
    double z = (1 - mantissa) / (1 + mantissa), sum = 0;
    for (int n = 19; n > 0; n -= 2)
        sum = sum * z * z + 1.0 / n;
    return halvings * LN_2 + 2 * z * sum;
}

/* 1 - exp(-x), by a series for a small part of x, and then by doubling that. */
static double chance_of_hit(double x)
{
    int doublings = 0;
    for (; x > 1.0 / 64; doublings++)
        x /= 2;
    double chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4 * (1 - x / 5))));
    while (doublings--)
        chance *= 2 - chance;
    return chance;
}

uint64_t chance_draw(uint64_t *random, uint32_t interval)
{
    return interval > 1 ? (uint64_t)(random_exponential(random) * interval) : 0;
}

struct estimate chance_estimate(uint64_t *random, uint32_t interval, uint64_t size)
{
    if (interval <= 1 || size >= (uint64_t)interval * CERTAIN_INTERVALS)
        return (struct estimate){{.bytes = size, .halves = BOTH_HALVES}, .calls = 1};
    double chance = chance_of_hit((double)(size + 1) / interval), calls = 1 / chance;
    double calls_variance = calls * (calls - 1);
    /* Sharing a sample with the chance that it had makes the halves' errors uncorrelated. */
    uint64_t bits = next_random(random);
    bool is_shared = (double)(bits >> 11) * 0x1p-53 < chance;
    struct heap_share share = {.bytes = (uint64_t)((double)size * calls + 0.5),
                               .halves = is_shared ? BOTH_HALVES : 1 + (bits & 1),
                               .variance = (float)(calls_variance * (double)size * (double)size)};
    return (struct estimate){share, calls, calls_variance};
}

uint32_t pace_next_interval(struct pace *pace, uint32_t limit, uint64_t now_ns,
                            struct effort effort)
{
    if (!pace->interval)
        *pace = (struct pace){.interval = 1, .credit = MOST_CREDIT, .last_ns = now_ns};
    uint64_t earned = now_ns > pace->last_ns ? (now_ns - pace->last_ns) / NS_TO_EARN_ONE : 0;
    pace->last_ns += earned * NS_TO_EARN_ONE;
    pace->credit += (int64_t)earned - COST_OF_SAMPLE - effort.frames -
                    (int64_t)effort.new_records * COST_OF_RECORD -
                    (effort.was_cold ? COST_OF_COLD_WALK : 0);
    if (pace->credit < 0) {
        /* Below the size of most allocations, an interval would save nothing. */
        uint32_t longer = pace->interval < 64 ? 128 : 2 * pace->interval;
        pace->interval = longer < limit ? longer : limit;
        pace->credit = longer < COARSE_INTERVAL ? CREDIT_FOR_A_CHANGE : CREDIT_WHEN_COARSE;
    } else if (pace->credit > MOST_CREDIT) {
        pace->interval = pace->interval > 128 ? pace->interval / 2 : 1;
        pace->credit = pace->interval > 1 ? MOST_CREDIT - CREDIT_FOR_A_CHANGE : MOST_CREDIT;
    }
    return pace->interval;
}
