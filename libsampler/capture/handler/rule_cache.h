/* The rule for an address, decoded at most once while it is in use. Lock-free; signal-safe with all
 * signals blocked. Keys include the object's fingerprint, so nothing is ever invalidated. */
#pragma once

#include "capture/handler/cache_slot.h"
#include "capture/handler/rules.h"

/* The return addresses met lately. Small, since after an interrupt every page costs a TLB miss. */
enum { RECENT_RULES = 2048 };

union cached_rule {
    struct rule rule;
    uint64_t words[2];
};

extern struct cache_slot recent_rules[RECENT_RULES] __attribute__((visibility("hidden")));

static inline bool find_recent_rule(const struct code_object *object, uintptr_t address,
                                    union cached_rule *cached)
{
    uint64_t key = address + object->fingerprint;
    return cache_slot_read(&recent_rules[key % RECENT_RULES], key, cached->words);
}

struct rule rule_for(const struct code_object *object, uintptr_t address, bool interrupted,
                     struct memory *memory);
