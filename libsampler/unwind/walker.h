/* The walker's caches. Lock-free and signal-safe. Any entry may be replaced, and is then worked out
 * again, so no cache can fill up. Keys include the object's fingerprint, so none goes stale. */
#pragma once

#include "unwind/cache_slot.h"
#include "unwind/tables.h"

enum {
    /* Small, since after an interrupt every page costs a TLB miss. */
    RECENT_RULES = 2048,
    ADDRESS_SETS = 1 << 12,
    LINE_SETS = 1 << 12,
    LINE_WAYS = 4,
    ROW_SETS = 509,
    ROW_WORDS = sizeof(struct table_row) / sizeof(uint64_t),
};

/* All zero, with `libunwind` filled in, is ready for use. */
struct walker {
    struct cache_slot recent_rules[RECENT_RULES]; /* for return addresses */
    struct cache_slot rules_by_address[ADDRESS_SETS][2];
    struct cache_slot rules_by_line[LINE_SETS][LINE_WAYS];
    struct row_slot {
        struct cache_tag tag;
        uint64_t words[ROW_WORDS];
    } rows[ROW_SETS][2];
    struct libunwind libunwind;
} __attribute__((aligned(4096)));

union cached_rule {
    struct rule rule;
    uint64_t words[2];
};

static inline bool find_recent_rule(const struct walker *walker, const struct code_object *object,
                                    uintptr_t address, union cached_rule *cached)
{
    uint64_t key = address + object->fingerprint;
    return cache_slot_read(&walker->recent_rules[key % RECENT_RULES], key, cached->words);
}

/* `interrupted` says that the frame was stopped at any instruction, not at a call. */
struct rule walker_rule(struct walker *walker, const struct target *target,
                        const struct code_object *object, const struct registers *registers,
                        bool interrupted);

/* The row of a RULE_ROW or RULE_SIGNAL_ROW. Fails only if it cannot be decoded just now. */
bool walker_row(struct walker *walker, const struct target *target,
                const struct code_object *object, uintptr_t address, struct rule rule,
                struct table_row *row);
