/* The one way that the readers look at a file's bytes: every access is checked against its end.
 *
 * What takes an offset counts from the first byte, and does not move. All zero is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *data;
    size_t size, position;
    bool overrun; /* a read went past the end, and gave NULL or 0 */
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return bytes ? (struct cursor){.data = bytes, .size = size}
                 : (struct cursor){.data = (const uint8_t *)""};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->size - cursor->position;
}

/* The `size` bytes at `offset`, or NULL. */
static inline const void *cursor_peek(const struct cursor *cursor, uint64_t offset, uint64_t size)
{
    return cursor->data && offset <= cursor->size && size <= cursor->size - offset
               ? cursor->data + offset
               : NULL;
}

/* Those bytes as a cursor of their own; an empty one unless all of them lie inside. */
static inline struct cursor cursor_part(struct cursor whole, uint64_t offset, uint64_t size)
{
    const uint8_t *data = cursor_peek(&whole, offset, size);
    return (struct cursor){.data = data, .size = data ? size : 0};
}

static inline struct cursor cursor_from(struct cursor whole, uint64_t offset)
{
    return cursor_part(whole, offset, whole.size - offset);
}

/* The little-endian integer of `size` bytes at `offset`, or 0 if it does not lie inside. */
static inline uint64_t cursor_integer(struct cursor whole, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    size = size < sizeof value ? size : sizeof value;
    const void *bytes = cursor_peek(&whole, offset, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

/* Copies, because a live recording may change between a check and a use. */
static inline bool cursor_copy(const struct cursor *cursor, uint64_t offset, void *out, size_t size)
{
    const void *bytes = cursor_peek(cursor, offset, size);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes;
}

static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
    const void *bytes = cursor_peek(cursor, cursor->position, size);
    cursor->overrun |= !bytes;
    cursor->position += bytes ? size : 0;
    return bytes;
}

static inline uint64_t cursor_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = cursor_integer(*cursor, cursor->position, size);
    cursor_take(cursor, size);
    return value;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && cursor->position < cursor->size; shift += 7) {
        uint8_t byte = cursor->data[cursor->position++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = true;
    return 0;
}

static inline int64_t cursor_signed_varint(struct cursor *cursor)
{
    size_t start = cursor->position;
    uint64_t value = cursor_varint(cursor), bits = 7 * (cursor->position - start);
    bool is_negative = bits && bits < 64 && value >> (bits - 1);
    return (int64_t)(is_negative ? value | UINT64_MAX << bits : value);
}

/* A varint, and then that many bytes. */
static inline struct cursor cursor_slice(struct cursor *cursor)
{
    uint64_t size = cursor_varint(cursor);
    return cursor_over(cursor_take(cursor, size), size);
}

/* Text up to a NUL, or NULL. */
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t left = cursor_left(cursor);
    size_t length = left ? strnlen((const char *)cursor->data + cursor->position, left) : 0;
    return cursor_take(cursor, length + 1);
}

static inline const char *cursor_string_at(struct cursor whole, uint64_t offset)
{
    struct cursor rest = cursor_from(whole, offset);
    return cursor_string(&rest);
}
