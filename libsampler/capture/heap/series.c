#include "capture/heap/series.h"

enum { FIRST_SLOT_NS = 50000 };

static struct series_slot slot_of(const uint64_t live[HEAP_HALVES])
{
    return (struct series_slot){{live[0], live[1]}, {live[1], live[0]}};
}

static void join(struct series_slot *slot, struct series_slot more)
{
    for (int half = 0; half < HEAP_HALVES; half++) {
        if (more.highest[half] > slot->highest[half]) {
            slot->highest[half] = more.highest[half];
            slot->other_then[half] = more.other_then[half];
        }
    }
}

static void write_slot(const struct series *series, struct heap_block *record, uint32_t index)
{
    record->slots[index] = series->slots[index].other_then[0] + series->slots[index].other_then[1];
}

static void widen(struct series *series, struct heap_block *record)
{
    for (uint64_t i = 0; i < HEAP_SERIES_SLOTS / 2; i++) {
        series->slots[i] = series->slots[2 * i];
        join(&series->slots[i], series->slots[2 * i + 1]);
        write_slot(series, record, i);
    }
    record->slot_count = series->count = HEAP_SERIES_SLOTS / 2;
    record->slot_ns = series->slot_ns *= 2;
}

void series_add_slots(struct series *series, struct heap_block *record, uint64_t now_ns,
                      const uint64_t live[HEAP_HALVES])
{
    while (now_ns >= series->end_ns) {
        if (series->count == HEAP_SERIES_SLOTS)
            widen(series, record);
        series->slots[series->count] = slot_of(live);
        write_slot(series, record, series->count);
        record->slot_count = ++series->count;
        series->end_ns = series->start_ns + series->count * series->slot_ns;
    }
}

void series_begin(struct series *series, struct heap_block *record, uint64_t start_ns,
                  const uint64_t live[HEAP_HALVES])
{
    record->slot_count = series->count = 0;
    record->start_ns = series->start_ns = series->end_ns = start_ns;
    record->slot_ns = series->slot_ns = FIRST_SLOT_NS;
    series_add_slots(series, record, start_ns, live);
}

void series_note(struct series *series, struct heap_block *record, const uint64_t live[HEAP_HALVES])
{
    join(&series->slots[series->count - 1], slot_of(live));
    write_slot(series, record, series->count - 1);
}
