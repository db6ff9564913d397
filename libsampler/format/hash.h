/* Hashing for caches. Signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t mix_hash(uint64_t hash, uint64_t word)
{
    __uint128_t product = (__uint128_t)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const uint8_t *byte = bytes;
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, byte += sizeof word) {
        __builtin_memcpy(&word, byte, sizeof word);
        hash = mix_hash(hash, word);
    }
    for (word = 1; size > 0; size--)
        word = word << 8 | *byte++;
    return mix_hash(hash, word);
}
