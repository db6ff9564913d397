/* A cache entry that signal handlers on any thread may read and replace, without ever waiting.
 * A reader that meets a writer sees a miss, and a writer that meets another gives up. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cache_tag {
    uint64_t version; /* odd while the entry is written */
    uint64_t key;     /* never 0 */
};

static inline bool cache_read(const struct cache_tag *tag, const uint64_t *stored, uint64_t key,
                              uint64_t *value, size_t words)
{
    uint64_t version = __atomic_load_n(&tag->version, __ATOMIC_ACQUIRE);
    if (__atomic_load_n(&tag->key, __ATOMIC_ACQUIRE) != key)
        return false;
    for (size_t i = 0; i < words; i++)
        value[i] = __atomic_load_n(&stored[i], __ATOMIC_ACQUIRE);
    return __atomic_load_n(&tag->version, __ATOMIC_RELAXED) == (version & ~UINT64_C(1));
}

static inline void cache_write(struct cache_tag *tag, uint64_t *stored, uint64_t key,
                               const uint64_t *value, size_t words)
{
    uint64_t version = __atomic_load_n(&tag->version, __ATOMIC_RELAXED) & ~UINT64_C(1);
    if (!__atomic_compare_exchange_n(&tag->version, &version, version + 1, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&tag->key, key, __ATOMIC_RELEASE);
    for (size_t i = 0; i < words; i++)
        __atomic_store_n(&stored[i], value[i], __ATOMIC_RELEASE);
    __atomic_store_n(&tag->version, version + 2, __ATOMIC_RELEASE);
}

/* Replacing the entry that was written least often takes a set's entries in turn. One that is being
 * written comes last, since in a fork child its writer never finishes. */
static inline bool cache_replace_first(const struct cache_tag *tag, const struct cache_tag *other)
{
    uint64_t version = __atomic_load_n(&tag->version, __ATOMIC_RELAXED);
    uint64_t other_version = __atomic_load_n(&other->version, __ATOMIC_RELAXED);
    return version % 2 == 0 && (version < other_version || other_version % 2 != 0);
}

/* The usual entry, of two words. */
struct cache_slot {
    struct cache_tag tag;
    uint64_t value[2];
};

static inline bool cache_slot_read(const struct cache_slot *slot, uint64_t key, uint64_t value[2])
{
    return cache_read(&slot->tag, slot->value, key, value, 2);
}

static inline void cache_slot_write(struct cache_slot *slot, uint64_t key, const uint64_t value[2])
{
    cache_write(&slot->tag, slot->value, key, value, 2);
}
