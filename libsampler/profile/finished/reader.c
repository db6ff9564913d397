/* Reads the sections of a finished profile. */
#include "profile/finished/columns.h"
#include "profile/input.h"

#include <zstd.h>

struct finished_reader {
    struct input *input;
    struct profile *profile;
    size_t section_offset;
    struct row_range ranges[SECTION_KINDS];
    uint32_t unowned[SECTION_KINDS]; /* the first row that no owner has claimed */
    ZSTD_DCtx *zstd;
    GByteArray *plain;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

static bool damaged_section(struct finished_reader *reader, const char *fault)
{
    return input_damaged(reader->input, "the section at byte %zu %s", reader->section_offset,
                         fault);
}

static bool decompress(struct finished_reader *reader, const struct section_header *header,
                       const void *body)
{
    if (!input_can_afford(reader->input, 2 * (size_t)header->plain_size))
        return false;
    g_byte_array_set_size(reader->plain, header->plain_size);
    size_t frame_size = ZSTD_findFrameCompressedSize(body, header->stored_size);
    if (ZSTD_isError(frame_size) ||
        ZSTD_decompressDCtx(reader->zstd, reader->plain->data, header->plain_size, body,
                            frame_size) != header->plain_size)
        return damaged_section(reader, "cannot be decompressed");
    return true;
}

static bool claim_owned_rows(struct finished_reader *reader, enum section_kind kind, uint32_t first)
{
    struct owned_rows ownership = schemas[kind].ownership;
    if (!ownership.owned)
        return true;
    uint32_t *next = &reader->unowned[ownership.owned];
    for (uint32_t i = first; i < reader->ranges[kind].end; i++) {
        void *row = section_row(reader->profile, kind, i);
        uint32_t count = G_STRUCT_MEMBER(uint32_t, row, ownership.count_offset);
        if (count > reader->ranges[ownership.owned].end - *next)
            return damaged_section(reader, "refers to more than came before it");
        G_STRUCT_MEMBER(uint32_t, row, ownership.first_offset) = *next;
        *next += count;
    }
    return true;
}

static bool read_rows(struct finished_reader *reader, const struct section_header *header,
                      const void *body)
{
    const struct schema *schema = &schemas[header->kind];
    GArray *table = section_table(reader->profile, header->kind);
    uint32_t first = table->len;
    if (!header->rows || header->rows > SECTION_MAX_ROWS || header->rows > header->plain_size ||
        header->plain_size > SECTION_MAX_SIZE ||
        header->plain_size > (uint64_t)header->stored_size * SECTION_MAX_RATIO)
        return damaged_section(reader, "claims an impossible size");
    if (header->rows > PROFILE_MAX_ROWS - first)
        return input_too_large(reader->input, schema->name);
    if (!input_can_afford(reader->input, 2 * schema->row_size * (first + header->rows)) ||
        !decompress(reader, header, body))
        return false;

    g_array_set_size(table, first + header->rows);
    void *rows = section_row(reader->profile, header->kind, first);
    memset(rows, 0, header->rows * schema->row_size);
    reader->ranges[header->kind].end = table->len;
    struct cursor plain = cursor_over(reader->plain->data, reader->plain->len);
    const char *column =
        columns_decode(header->kind, &plain, rows, header->rows, reader->ranges, reader->profile);
    if (column)
        return input_damaged(reader->input, "the %s at byte %zu have a wrong '%s'", schema->name,
                             reader->section_offset, column);
    return claim_owned_rows(reader, header->kind, first);
}

static bool read_section(struct finished_reader *reader, const struct section_header *header,
                         const void *body)
{
    if (section_checksum(body, header->stored_size) != header->body_checksum)
        return damaged_section(reader, "fails its checksum");
    input_touch(reader->input, header->stored_size);
    if (header->kind == SECTION_PART)
        for (int kind = SECTION_RUNS; kind < SECTION_KINDS; kind++)
            reader->ranges[kind].first = reader->ranges[kind].end;

    bool is_table = header->kind >= SECTION_MODULES && header->kind < SECTION_KINDS;
    bool is_timeline = header->kind == SECTION_EVENTS || header->kind == SECTION_ZONE_EVENTS;
    if (!is_table || (is_timeline && !reader->input->options.timeline))
        return true;
    return read_rows(reader, header, body);
}

static bool keep_what_is_whole(struct finished_reader *reader)
{
    if (!PROFILE_COUNT(reader->profile, run))
        return input_has_nothing_whole(reader->input);
    for (uint32_t i = 0; i < PROFILE_COUNT(reader->profile, run); i++)
        PROFILE_AT(reader->profile, run, i)->cut_short = true;
    return true;
}

static bool read_sections(struct finished_reader *reader)
{
    struct cursor file = reader->input->file;
    cursor_take(&file, sizeof(struct file_prefix));
    for (struct section_header header = {0}; header.kind != SECTION_END;) {
        reader->section_offset = file.position;
        if (!cursor_copy(&file, file.position, &header, sizeof header))
            return keep_what_is_whole(reader);
        if (section_header_checksum(&header) != header.header_checksum)
            return damaged_section(reader, "fails its checksum");
        cursor_take(&file, sizeof header);
        const void *body = cursor_take(&file, header.stored_size);
        if (!body)
            return keep_what_is_whole(reader);
        if (!read_section(reader, &header, body))
            return false;
    }
    if (cursor_left(&file))
        return input_damaged(reader->input,
                             "more follows its end at byte %zu (only 'sprof merge' joins profiles)",
                             file.position);
    return PROFILE_COUNT(reader->profile, run) || input_damaged(reader->input, "it holds no run");
}

bool read_finished(struct input *input, struct profile *profile)
{
    g_autoptr(ZSTD_DCtx) zstd = ZSTD_createDCtx();
    g_autoptr(GByteArray) plain = g_byte_array_new();
    struct finished_reader reader = {
        .input = input, .profile = profile, .zstd = zstd, .plain = plain};
    return zstd ? read_sections(&reader) : input_out_of_memory(input);
}
