/* The rule for an address, decoded at most once while it is in use. Lock-free; signal-safe with all
 * signals blocked. Keys include the object's fingerprint, so nothing is ever invalidated. */
#pragma once

#include "capture/handler/cache_slot.h"
#include "capture/handler/rules.h"

enum { RULE_CACHE_BITS = 13 };

union cached_rule {
    struct rule rule;
    uint64_t words[2];
};

extern struct cache_slot rules_by_address[1 << RULE_CACHE_BITS][2]
    __attribute__((visibility("hidden")));

static inline struct cache_slot *slots_for_address(uint64_t key)
{
    return rules_by_address[(key ^ key >> RULE_CACHE_BITS) % (1 << RULE_CACHE_BITS)];
}

struct rule rule_learn(const struct code_object *object, uintptr_t address, bool interrupted,
                       struct memory *memory);

static inline struct rule rule_for(const struct code_object *object, uintptr_t address,
                                   bool interrupted, struct memory *memory)
{
    uint64_t key = address + object->fingerprint;
    const struct cache_slot *slots = slots_for_address(key);
    union cached_rule cached;
    if (cache_slot_read(&slots[0], key, cached.words) ||
        cache_slot_read(&slots[1], key, cached.words))
        return cached.rule;
    return rule_learn(object, address, interrupted, memory);
}
