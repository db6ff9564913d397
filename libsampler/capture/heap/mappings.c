/* A treap: a search tree by address, and a heap by the address's hash, which keeps it shallow. */
#include "capture/heap/mappings.h"

#include "capture/handler/kernel.h"
#include "format/hash.h"

#include <string.h>

enum { FIRST_CAPACITY = 512 };

/* Links are indexes into the nodes, with 0 for none. */
struct mapping_node {
    struct mapping mapping;
    uint32_t lower, higher; /* `lower` also links the spare nodes */
};

static struct heap_share share_of(struct mapping mapping)
{
    struct heap_share share = chance_estimate(NULL, 1, mapping.end - mapping.start).share;
    share.site = mapping.site;
    return share;
}

static uint64_t priority_of(const struct mapping_node *node)
{
    return mix_hash(mix_hash(0, node->mapping.start), 0);
}

static bool grow(struct mappings *mappings)
{
    size_t size = mappings->capacity * sizeof(struct mapping_node);
    uint32_t capacity = mappings->capacity ? 2 * mappings->capacity : FIRST_CAPACITY;
    struct mapping_node *larger = map_private_zeros(capacity * sizeof *larger);
    if (!larger)
        return false;
    if (size) {
        memcpy(larger, mappings->nodes, size);
        KERNEL(SYS_munmap, mappings->nodes, size);
    }
    for (uint32_t index = capacity - 1; index && index >= mappings->capacity; index--) {
        larger[index].lower = mappings->spare;
        mappings->spare = index;
    }
    mappings->nodes = larger;
    mappings->capacity = capacity;
    return true;
}

/* Nothing may be in its way. */
static bool insert(struct mappings *mappings, struct ledger *ledger, struct mapping mapping,
                   uint64_t now_ns)
{
    if (!mappings->spare && !grow(mappings))
        return false;
    struct mapping_node *nodes = mappings->nodes, *added = &nodes[mappings->spare];
    mappings->spare = added->lower;
    added->mapping = mapping;
    uint32_t *link = &mappings->root;
    while (*link && priority_of(&nodes[*link]) > priority_of(added))
        link =
            mapping.start < nodes[*link].mapping.start ? &nodes[*link].lower : &nodes[*link].higher;
    /* What hung there is split between its two sides. */
    uint32_t *lower = &added->lower, *higher = &added->higher;
    for (uint32_t rest = *link; rest;) {
        if (nodes[rest].mapping.start < mapping.start) {
            *lower = rest;
            rest = *(lower = &nodes[rest].higher);
        } else {
            *higher = rest;
            rest = *(higher = &nodes[rest].lower);
        }
    }
    *lower = *higher = 0;
    *link = added - nodes;
    ledger_change(ledger, share_of(mapping), true, now_ns);
    return true;
}

/* The link to the lowest mapping that overlaps the range, or NULL. */
static uint32_t *first_within(struct mappings *mappings, uintptr_t start, uintptr_t end)
{
    uint32_t *found = NULL;
    for (uint32_t *link = &mappings->root; *link;) {
        struct mapping_node *node = &mappings->nodes[*link];
        if (node->mapping.end > start && node->mapping.start < end)
            found = link;
        link = node->mapping.end > start ? &node->lower : &node->higher;
    }
    return found;
}

static struct mapping take_out(struct mappings *mappings, uint32_t *link)
{
    struct mapping_node *nodes = mappings->nodes, *removed = &nodes[*link];
    uint32_t lower = removed->lower, higher = removed->higher;
    removed->lower = mappings->spare;
    mappings->spare = *link;
    /* Its two sides are merged in its place. */
    while (lower && higher) {
        if (priority_of(&nodes[lower]) > priority_of(&nodes[higher])) {
            *link = lower;
            lower = *(link = &nodes[lower].higher);
        } else {
            *link = higher;
            higher = *(link = &nodes[higher].lower);
        }
    }
    *link = lower ?: higher;
    return removed->mapping;
}

recording_ref mappings_remove(struct mappings *mappings, struct ledger *ledger, uintptr_t start,
                              uintptr_t end, uint64_t now_ns)
{
    struct mapping first = {0}, last = {0};
    for (uint32_t *link; (link = first_within(mappings, start, end));) {
        last = take_out(mappings, link);
        first = first.end ? first : last;
        ledger_change(ledger, share_of(last), false, now_ns);
    }
    if (first.end && first.start < start)
        insert(mappings, ledger, (struct mapping){first.start, start, first.site}, now_ns);
    if (last.end > end)
        insert(mappings, ledger, (struct mapping){end, last.end, last.site}, now_ns);
    return first.site;
}

bool mappings_add(struct mappings *mappings, struct ledger *ledger, struct mapping mapping,
                  uint64_t now_ns)
{
    mappings_remove(mappings, ledger, mapping.start, mapping.end, now_ns);
    return insert(mappings, ledger, mapping, now_ns);
}
