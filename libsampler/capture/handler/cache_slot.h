/* A cache entry that signal handlers on any thread may read and replace, without ever waiting.
 * A reader that meets a writer sees a miss, and a writer that meets another gives up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cache_slot {
    uint64_t version; /* odd while it is written */
    uint64_t key;     /* never 0 */
    uint64_t value[2];
};

static inline bool cache_slot_read(const struct cache_slot *slot, uint64_t key, uint64_t value[2])
{
    uint64_t version = __atomic_load_n(&slot->version, __ATOMIC_ACQUIRE);
    if (__atomic_load_n(&slot->key, __ATOMIC_ACQUIRE) != key)
        return false;
    value[0] = __atomic_load_n(&slot->value[0], __ATOMIC_ACQUIRE);
    value[1] = __atomic_load_n(&slot->value[1], __ATOMIC_ACQUIRE);
    return __atomic_load_n(&slot->version, __ATOMIC_RELAXED) == (version & ~UINT64_C(1));
}

static inline void cache_slot_write(struct cache_slot *slot, uint64_t key, const uint64_t value[2])
{
    uint64_t version = __atomic_load_n(&slot->version, __ATOMIC_RELAXED) & ~UINT64_C(1);
    if (!__atomic_compare_exchange_n(&slot->version, &version, version + 1, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&slot->key, key, __ATOMIC_RELEASE);
    __atomic_store_n(&slot->value[0], value[0], __ATOMIC_RELEASE);
    __atomic_store_n(&slot->value[1], value[1], __ATOMIC_RELEASE);
    __atomic_store_n(&slot->version, version + 2, __ATOMIC_RELEASE);
}
