/* The one way that the readers look at a file's bytes: every access is checked against its end.
 * Private to profile/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *bytes;
    size_t size, position;
    bool overrun; /* a read went past the end, and gave NULL or 0 */
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return bytes ? (struct cursor){.bytes = bytes, .size = size}
                 : (struct cursor){.bytes = (const uint8_t *)""};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->size - cursor->position;
}

/* The `size` bytes at `offset`, or NULL. Does not move. */
static inline const void *cursor_peek(const struct cursor *cursor, uint64_t offset, uint64_t size)
{
    return offset <= cursor->size && size <= cursor->size - offset ? cursor->bytes + offset : NULL;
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

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && cursor->position < cursor->size; shift += 7) {
        uint8_t byte = cursor->bytes[cursor->position++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = true;
    return 0;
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
    size_t length = left ? strnlen((const char *)cursor->bytes + cursor->position, left) : 0;
    return cursor_take(cursor, length + 1);
}
