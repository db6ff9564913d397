/* What the weight of a sample can stand for. A profile has one or more measures; a view shows one.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum sampling_clock { SAMPLING_CPU, SAMPLING_WALL };

/* These numbers are in files, so measures are only ever added at the end. */
enum measure {
    MEASURE_TIME, /* named after the clock */
    MEASURE_PAGE_FAULTS,
    MEASURE_CONTEXT_SWITCHES,
    MEASURE_CYCLES,
    MEASURE_INSTRUCTIONS,
    MEASURE_CACHE_MISSES,
    MEASURE_BRANCH_MISSES,
    MEASURE_ALLOCATED,
    MEASURE_ALLOCATIONS,
    MEASURE_PEAK,
    MEASURE_LEAKED,
    MEASURES
};

/* Every name, in that order, with both of time's. */
#define MEASURE_NAMES                                                                              \
    "cpu|wall|page-faults|context-switches|cycles|instructions|cache-misses|branch-misses|"        \
    "allocated|allocations|peak|leaked"

enum measure_unit { UNIT_NS, UNIT_BYTES, UNIT_COUNT };

typedef uint32_t measure_set;
#define MEASURE_BIT(measure) ((measure_set)1 << (measure))
#define HEAP_MEASURES (MEASURE_BIT(MEASURE_LEAKED + 1) - MEASURE_BIT(MEASURE_ALLOCATED))

static inline bool measure_is_event(enum measure measure)
{
    return measure >= MEASURE_PAGE_FAULTS && measure <= MEASURE_BRANCH_MISSES;
}

/* These are kept as totals for each stack, so their samples have no times. */
static inline bool measure_is_heap(enum measure measure)
{
    return HEAP_MEASURES & MEASURE_BIT(measure);
}

/* As --measure takes it. */
const char *measure_name(enum measure measure, enum sampling_clock clock);
/* What follows an amount: "4.2 s of CPU", "12 MiB leaked", "310 page faults". */
const char *measure_phrase(enum measure measure, enum sampling_clock clock);
enum measure_unit measure_unit(enum measure measure);
bool measure_find(const char *name, enum measure *measure);

/* "ns", "bytes" or "count". */
const char *unit_name(enum measure_unit unit);
