#include "capture/handler/rule_cache.h"

#include "capture/handler/tableless.h"

/* A program is interrupted at ever new addresses, so a row is kept for the whole stretch that it
 * covers of each line of code nearby. Short rows, which would crowd a line, are kept by address. */
enum {
    ADDRESS_SETS = 1 << 12,
    LINE_BYTES = 256,
    LINE_SETS = 1 << 12,
    LINE_WAYS = 4,
    LINES_EACH_WAY = 4,
    LEAST_STRETCH = 8
};

union cached_stretch {
    struct rule rule;
    struct {
        uint8_t rule_bytes[14], first, last;
    };
    uint64_t words[2];
};
_Static_assert(offsetof(struct rule, saved_bytes) + 2 == offsetof(union cached_stretch, first) &&
                   sizeof(union cached_stretch) == sizeof(uint64_t[2]),
               "a stretch lies in its rule's padding, and both fit a cache slot");

struct cache_slot recent_rules[RECENT_RULES] __attribute__((aligned(PAGE_BYTES)));
static struct cache_slot rules_by_address[ADDRESS_SETS][2] __attribute__((aligned(64)));
static struct cache_slot rules_by_line[LINE_SETS][LINE_WAYS] __attribute__((aligned(64)));

/* Replaces the slot that has been written least often, which takes them in turn. */
static void replace_in(struct cache_slot *slots, int ways, uint64_t key, const uint64_t words[2])
{
    struct cache_slot *oldest = slots;
    for (int way = 1; way < ways; way++)
        oldest = slots[way].version < oldest->version ? &slots[way] : oldest;
    cache_slot_write(oldest, key, words);
}

static bool find_stretch(const struct code_object *object, uintptr_t address, struct rule *rule)
{
    uint64_t key = address / LINE_BYTES + object->fingerprint;
    union cached_stretch cached;
    for (int way = 0; way < LINE_WAYS; way++)
        if (cache_slot_read(&rules_by_line[key % LINE_SETS][way], key, cached.words) &&
            (uint8_t)address >= cached.first && (uint8_t)address <= cached.last) {
            *rule = cached.rule;
            return true;
        }
    return false;
}

static void keep_stretches(const struct code_object *object, uintptr_t address, struct rule rule,
                           struct code_range covered)
{
    uintptr_t own = address / LINE_BYTES, first = covered.start / LINE_BYTES;
    uintptr_t last = (covered.end - 1) / LINE_BYTES;
    for (uintptr_t line = own - first > LINES_EACH_WAY ? own - LINES_EACH_WAY : first;
         line <= last && line <= own + LINES_EACH_WAY; line++) {
        union cached_stretch cached = {.rule = rule};
        cached.first = line == first ? (uint8_t)covered.start : 0;
        cached.last = line == last ? (uint8_t)(covered.end - 1) : LINE_BYTES - 1;
        uint64_t key = line + object->fingerprint;
        if (!find_stretch(object, line * LINE_BYTES + cached.first, &(struct rule){0}))
            replace_in(rules_by_line[key % LINE_SETS], LINE_WAYS, key, cached.words);
    }
}

static struct rule find_or_decode(const struct code_object *object, uintptr_t address,
                                  struct memory *memory)
{
    uint64_t key = address + object->fingerprint;
    struct cache_slot *slots = rules_by_address[(key ^ key / ADDRESS_SETS) % ADDRESS_SETS];
    union cached_rule cached;
    if (find_stretch(object, address, &cached.rule) ||
        cache_slot_read(&slots[0], key, cached.words) ||
        cache_slot_read(&slots[1], key, cached.words))
        return cached.rule;

    struct code_range covered;
    cached.rule = rule_decode(object, address, memory, &covered);
    if (cached.rule.kind == RULE_NO_TABLE)
        cached.rule = tableless_rule(object, address, memory);
    if (cached.rule.kind == RULE_OFFSETS && covered.end - covered.start >= LEAST_STRETCH)
        keep_stretches(object, address, cached.rule, covered);
    if (cached.rule.kind != RULE_BUSY)
        replace_in(slots, 2, key, cached.words);
    return cached.rule;
}

struct rule rule_for(const struct code_object *object, uintptr_t address, bool interrupted,
                     struct memory *memory)
{
    /* JIT code comes and goes unseen, and by convention keeps a frame pointer. */
    if (!object->fingerprint)
        return (struct rule){.kind = RULE_FRAME_POINTER, .offset = 1};
    union cached_rule cached;
    if (!interrupted && find_recent_rule(object, address, &cached))
        return cached.rule;
    cached.rule = find_or_decode(object, address, memory);
    uint64_t key = address + object->fingerprint;
    if (!interrupted && cached.rule.kind != RULE_BUSY)
        cache_slot_write(&recent_rules[key % RECENT_RULES], key, cached.words);
    return cached.rule;
}
