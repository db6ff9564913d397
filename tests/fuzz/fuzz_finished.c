/* Finished profiles. Checksums and compression would stop nearly every change at the door, so most
 * changes are made inside a section, which is then packed and signed again. */
#include "profile/cursor.h"
#include "profile/finished/schema.h"
#include "tests/fuzz/viewing.h"

#include <zstd.h>

enum { PLAIN_ROOM = 1 << 16 };

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t max_size);

static GArray *find_sections(const uint8_t *bytes, size_t size)
{
    GArray *offsets = g_array_new(false, false, sizeof(size_t));
    struct cursor file = cursor_over(bytes, size);
    struct section_header header;
    for (size_t at = sizeof(struct file_prefix);
         cursor_copy(&file, at, &header, sizeof header) &&
         cursor_peek(&file, at + sizeof header, header.stored_size);
         at += sizeof header + header.stored_size)
        g_array_append_val(offsets, at);
    return offsets;
}

/* Returns the file's new size, or 0 if the section cannot be changed. */
static size_t change_section(uint8_t *bytes, size_t size, size_t max_size, size_t at, GRand *random)
{
    static uint8_t plain[PLAIN_ROOM], body[PLAIN_ROOM];
    struct section_header header;
    memcpy(&header, bytes + at, sizeof header);
    size_t start = at + sizeof header, end = start + header.stored_size;
    size_t plain_size = ZSTD_decompress(plain, sizeof plain, bytes + start, header.stored_size);
    if (ZSTD_isError(plain_size) || !plain_size)
        return 0;

    /* A change of one byte keeps the columns' lengths, and so gets furthest. */
    if (g_rand_int_range(random, 0, 4))
        plain[g_rand_int_range(random, 0, plain_size)] = g_rand_int_range(random, 0, 128);
    else if (g_rand_int_range(random, 0, 8))
        plain_size = LLVMFuzzerMutate(plain, plain_size, sizeof plain);
    else
        LLVMFuzzerMutate((uint8_t *)&header, offsetof(struct section_header, stored_size),
                         offsetof(struct section_header, stored_size));
    size_t stored_size = ZSTD_compress(body, sizeof body, plain, plain_size, 1);
    if (ZSTD_isError(stored_size) || start + stored_size + (size - end) > max_size)
        return 0;

    header.plain_size = plain_size;
    header.stored_size = stored_size;
    section_sign(&header, body);
    memmove(bytes + start + stored_size, bytes + end, size - end);
    memcpy(bytes + at, &header, sizeof header);
    memcpy(bytes + start, body, stored_size);
    return start + stored_size + (size - end);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) sections = find_sections(bytes, size);
    size_t new_size = 0;
    if (sections->len && g_rand_int_range(random, 0, 16)) {
        size_t at = g_array_index(sections, size_t, g_rand_int_range(random, 0, sections->len));
        new_size = change_section(bytes, size, max_size, at, random);
    }
    return new_size ? new_size : LLVMFuzzerMutate(bytes, size, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct file_prefix prefix = {0};
    memcpy(&prefix, bytes, MIN(size, sizeof prefix));
    if (prefix.kind != FILE_RAW)
        load_and_view(bytes, size, &(struct load_options){.timeline = true});
    return 0;
}
