#include "unwind/walker.h"

#include "unwind/inference.h"
#include "unwind/link_inference.h"

#include <string.h>

/* A program is interrupted at ever new addresses, so a rule is kept for the whole stretch that it
 * covers of each line of code nearby. Short rows, which would crowd a line, are kept by address. */
enum { LINE_BYTES = 256, LINES_EACH_WAY = 4, LEAST_STRETCH = 8 };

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

static void replace_in(struct cache_slot *slots, int ways, uint64_t key, const uint64_t words[2])
{
    struct cache_slot *oldest = slots;
    for (int way = 1; way < ways; way++)
        oldest = cache_replace_first(&slots[way].tag, &oldest->tag) ? &slots[way] : oldest;
    cache_slot_write(oldest, key, words);
}

static bool find_stretch(const struct walker *walker, const struct code_object *object,
                         uintptr_t address, struct rule *rule)
{
    uint64_t key = address / LINE_BYTES + object->fingerprint;
    union cached_stretch cached;
    for (int way = 0; way < LINE_WAYS; way++)
        if (cache_slot_read(&walker->rules_by_line[key % LINE_SETS][way], key, cached.words) &&
            (uint8_t)address >= cached.first && (uint8_t)address <= cached.last) {
            *rule = cached.rule;
            return true;
        }
    return false;
}

static void keep_stretches(struct walker *walker, const struct code_object *object,
                           uintptr_t address, struct rule rule, struct code_range covered)
{
    uintptr_t own = address / LINE_BYTES, first = covered.start / LINE_BYTES;
    uintptr_t last = (covered.end - 1) / LINE_BYTES;
    for (uintptr_t line = own - first > LINES_EACH_WAY ? own - LINES_EACH_WAY : first;
         line <= last && line <= own + LINES_EACH_WAY; line++) {
        union cached_stretch cached = {.rule = rule};
        cached.first = line == first ? (uint8_t)covered.start : 0;
        cached.last = line == last ? (uint8_t)(covered.end - 1) : LINE_BYTES - 1;
        uint64_t key = line + object->fingerprint;
        if (!find_stretch(walker, object, line * LINE_BYTES + cached.first, &(struct rule){0}))
            replace_in(walker->rules_by_line[key % LINE_SETS], LINE_WAYS, key, cached.words);
    }
}

static uint64_t row_key(const struct code_object *object, struct rule rule)
{
    return object->fingerprint + (uint32_t)rule.offset;
}

static void decode(struct walker *walker, const struct target *target,
                   const struct code_object *object, uintptr_t address, struct decoded_row *decoded)
{
    table_decode(&walker->libunwind, target, object, address, decoded);
    if (decoded->rule.kind != RULE_ROW && decoded->rule.kind != RULE_SIGNAL_ROW)
        return;
    uint64_t key = row_key(object, decoded->rule), words[ROW_WORDS];
    struct row_slot *slot = walker->rows[key % ROW_SETS];
    if (cache_read(&slot[0].tag, slot[0].words, key, words, 0) ||
        cache_read(&slot[1].tag, slot[1].words, key, words, 0))
        return;
    slot += cache_replace_first(&slot[1].tag, &slot[0].tag);
    memcpy(words, &decoded->row, sizeof words);
    cache_write(&slot->tag, slot->words, key, words, ROW_WORDS);
}

bool walker_row(struct walker *walker, const struct target *target,
                const struct code_object *object, uintptr_t address, struct rule rule,
                struct table_row *row)
{
    uint64_t key = row_key(object, rule), words[ROW_WORDS];
    const struct row_slot *slot = walker->rows[key % ROW_SETS];
    if (cache_read(&slot[0].tag, slot[0].words, key, words, ROW_WORDS) ||
        cache_read(&slot[1].tag, slot[1].words, key, words, ROW_WORDS)) {
        memcpy(row, words, sizeof *row);
        return true;
    }
    struct decoded_row decoded;
    decode(walker, target, object, address, &decoded);
    *row = decoded.row;
    return decoded.rule.kind == rule.kind;
}

static struct rule find_or_decode(struct walker *walker, const struct target *target,
                                  const struct code_object *object,
                                  const struct registers *registers, bool interrupted)
{
    uintptr_t address = registers->value[FRAME_PC] - !interrupted;
    uint64_t key = address + object->fingerprint;
    struct cache_slot *slots = walker->rules_by_address[(key ^ key / ADDRESS_SETS) % ADDRESS_SETS];
    union cached_rule cached;
    if (find_stretch(walker, object, address, &cached.rule) ||
        cache_slot_read(&slots[0], key, cached.words) ||
        cache_slot_read(&slots[1], key, cached.words))
        return cached.rule;

    struct decoded_row decoded;
    decode(walker, target, object, address, &decoded);
    cached.rule = decoded.rule;
    if (cached.rule.kind == RULE_NO_TABLE)
        cached.rule = infer_rule(target, object, registers, interrupted, &decoded.covered);
    if (decoded.covered.end - decoded.covered.start >= LEAST_STRETCH)
        keep_stretches(walker, object, address, cached.rule, decoded.covered);
    if (cached.rule.kind != RULE_BUSY)
        replace_in(slots, 2, key, cached.words);
    return cached.rule;
}

/* Before version 15, clang's tables for such CPUs are true only between prologue and epilogue. */
static struct rule check_against_code(struct walker *walker, const struct target *target,
                                      const struct code_object *object,
                                      const struct registers *registers, struct rule rule)
{
    const uint64_t *value = registers->value;
    if (rule.kind != RULE_OFFSETS ||
        (rule.base_register != FRAME_SP && rule.base_register != FRAME_FP))
        return rule;
    uint64_t key = ~(value[FRAME_PC] + object->fingerprint);
    struct cache_slot *slots = walker->rules_by_address[(key ^ key / ADDRESS_SETS) % ADDRESS_SETS];
    union cached_rule cached;
    if (!cache_slot_read(&slots[0], key, cached.words) &&
        !cache_slot_read(&slots[1], key, cached.words)) {
        if (!follows_frame_change(target, object, value[FRAME_PC]))
            return rule;
        cached.rule = infer_link_rule(target, object, value[FRAME_PC], true);
        replace_in(slots, 2, key, cached.words);
    }
    bool differs = cached.rule.kind == RULE_INFERRED &&
                   value[cached.rule.base_register] + cached.rule.offset !=
                       value[rule.base_register] + rule.offset;
    return differs ? cached.rule : rule;
}

struct rule walker_rule(struct walker *walker, const struct target *target,
                        const struct code_object *object, const struct registers *registers,
                        bool interrupted)
{
    uintptr_t address = registers->value[FRAME_PC] - !interrupted;
    /* JIT code comes and goes unseen, and by convention keeps a frame pointer. */
    if (!object->fingerprint)
        return (struct rule){.kind = RULE_FRAME_POINTER};
    union cached_rule cached;
    if (!interrupted && find_recent_rule(walker, object, address, &cached))
        return cached.rule;
    cached.rule = find_or_decode(walker, target, object, registers, interrupted);
    if (HAS_LINK_REGISTER && interrupted)
        return check_against_code(walker, target, object, registers, cached.rule);
    uint64_t key = address + object->fingerprint;
    if (!interrupted && cached.rule.kind != RULE_BUSY)
        cache_slot_write(&walker->recent_rules[key % RECENT_RULES], key, cached.words);
    return cached.rule;
}
