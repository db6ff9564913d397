#include "format/measures.h"

#include <string.h>

struct description {
    const char *name, *phrase;
    enum measure_unit unit;
};

static const struct description wall_time = {"wall", "of wall time", UNIT_NS};
static const struct description descriptions[MEASURES] = {
    [MEASURE_TIME] = {"cpu", "of CPU", UNIT_NS},
    [MEASURE_PAGE_FAULTS] = {"page-faults", "page faults", UNIT_COUNT},
    [MEASURE_CONTEXT_SWITCHES] = {"context-switches", "context switches", UNIT_COUNT},
    [MEASURE_CYCLES] = {"cycles", "cycles", UNIT_COUNT},
    [MEASURE_INSTRUCTIONS] = {"instructions", "instructions", UNIT_COUNT},
    [MEASURE_CACHE_MISSES] = {"cache-misses", "cache misses", UNIT_COUNT},
    [MEASURE_BRANCH_MISSES] = {"branch-misses", "branch misses", UNIT_COUNT},
    [MEASURE_ALLOCATED] = {"allocated", "allocated", UNIT_BYTES},
    [MEASURE_ALLOCATIONS] = {"allocations", "allocations", UNIT_COUNT},
    [MEASURE_PEAK] = {"peak", "at the peak", UNIT_BYTES},
    [MEASURE_LEAKED] = {"leaked", "leaked", UNIT_BYTES},
};

static const struct description *describe(enum measure measure, enum sampling_clock clock)
{
    return measure == MEASURE_TIME && clock == SAMPLING_WALL ? &wall_time : &descriptions[measure];
}

const char *measure_name(enum measure measure, enum sampling_clock clock)
{
    return describe(measure, clock)->name;
}

const char *measure_phrase(enum measure measure, enum sampling_clock clock)
{
    return describe(measure, clock)->phrase;
}

enum measure_unit measure_unit(enum measure measure)
{
    return descriptions[measure].unit;
}

bool measure_find(const char *name, enum measure *measure)
{
    for (enum measure candidate = 0; candidate < MEASURES; candidate++) {
        if (strcmp(name, measure_name(candidate, SAMPLING_CPU)) == 0 ||
            strcmp(name, measure_name(candidate, SAMPLING_WALL)) == 0) {
            *measure = candidate;
            return true;
        }
    }
    return false;
}

const char *unit_name(enum measure_unit unit)
{
    static const char *const names[] = {
        [UNIT_NS] = "ns", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count"};
    return names[unit];
}
