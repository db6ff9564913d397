#include "capture/heap/mappings.h"

#include "capture/handler/kernel.h"

#include <string.h>

enum { FIRST_CAPACITY = 512 };

static struct heap_share share_of(struct mapping mapping)
{
    struct heap_share share = chance_estimate(NULL, 1, mapping.end - mapping.start).share;
    share.site = mapping.site;
    return share;
}

static size_t first_ending_after(const struct mappings *mappings, uintptr_t address)
{
    size_t low = 0, high = mappings->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (mappings->sorted[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool grow(struct mappings *mappings)
{
    size_t size = mappings->capacity * sizeof(struct mapping);
    size_t capacity = mappings->capacity ? 2 * mappings->capacity : FIRST_CAPACITY;
    struct mapping *larger = map_private_zeros(capacity * sizeof *larger);
    if (!larger)
        return false;
    if (size) {
        memcpy(larger, mappings->sorted, size);
        KERNEL(SYS_munmap, mappings->sorted, size);
    }
    mappings->sorted = larger;
    mappings->capacity = capacity;
    return true;
}

/* Nothing may be in its way. */
static bool insert(struct mappings *mappings, struct ledger *ledger, struct mapping mapping,
                   uint64_t now_ns)
{
    if (mappings->count == mappings->capacity && !grow(mappings))
        return false;
    size_t index = first_ending_after(mappings, mapping.start);
    struct mapping *place = &mappings->sorted[index];
    memmove(place + 1, place, (mappings->count++ - index) * sizeof *place);
    *place = mapping;
    ledger_change(ledger, share_of(mapping), true, now_ns);
    return true;
}

recording_ref mappings_remove(struct mappings *mappings, struct ledger *ledger, uintptr_t start,
                              uintptr_t end, uint64_t now_ns)
{
    size_t first = first_ending_after(mappings, start), next = first;
    for (; next < mappings->count && mappings->sorted[next].start < end; next++)
        ledger_change(ledger, share_of(mappings->sorted[next]), false, now_ns);
    if (next == first)
        return 0;
    struct mapping before = mappings->sorted[first], after = mappings->sorted[next - 1];
    memmove(&mappings->sorted[first], &mappings->sorted[next],
            (mappings->count - next) * sizeof before);
    mappings->count -= next - first;
    if (before.start < start)
        insert(mappings, ledger, (struct mapping){before.start, start, before.site}, now_ns);
    if (after.end > end)
        insert(mappings, ledger, (struct mapping){end, after.end, after.site}, now_ns);
    return before.site;
}

bool mappings_add(struct mappings *mappings, struct ledger *ledger, struct mapping mapping,
                  uint64_t now_ns)
{
    mappings_remove(mappings, ledger, mapping.start, mapping.end, now_ns);
    return insert(mappings, ledger, mapping, now_ns);
}
