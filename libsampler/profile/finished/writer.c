#include "profile/finished/writer.h"

#include "profile/finished/columns.h"

#include <errno.h>

enum {
    COMPRESSION_LEVEL = 3,
    /* Symbols are most of a small profile, and there a higher level costs little time. */
    SMALL_PROFILE_TRACES = 1024,
    SMALL_PROFILE_LEVEL = 6,
    /* Stacks are written in about this many batches, each after the nodes and symbols that it is
     * the first to need. A file that loses its end then still has whole stacks. Each batch repeats
     * names, so a small profile has only two. */
    BATCHES = 16,
    FIRST_BATCH_MIN_ROWS = 8,
};

finished_writer finished_writer_start(FILE *out)
{
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    return (finished_writer){
        .out = out, .zstd = zstd, .level = COMPRESSION_LEVEL, .error = zstd ? 0 : ENOMEM};
}

void finished_writer_clear(finished_writer *writer)
{
    ZSTD_freeCCtx(writer->zstd);
}

static void write_bytes(finished_writer *writer, const void *bytes, size_t size)
{
    if (!writer->error && size && fwrite(bytes, size, 1, writer->out) != 1)
        writer->error = errno;
}

static void write_section(finished_writer *writer, struct section_header header, const void *body)
{
    section_sign(&header, body);
    write_bytes(writer, &header, sizeof header);
    write_bytes(writer, body, header.stored_size);
}

static void write_compressed(finished_writer *writer, enum section_kind kind, uint32_t rows,
                             const GByteArray *plain)
{
    size_t capacity = ZSTD_compressBound(plain->len);
    g_autofree char *body = g_malloc(capacity);
    size_t size =
        ZSTD_compressCCtx(writer->zstd, body, capacity, plain->data, plain->len, writer->level);
    if (ZSTD_isError(size)) {
        writer->error = ENOMEM;
        return;
    }
    size_t padded = MAX(size, plain->len / SECTION_MAX_RATIO + 1);
    memset(body + size, 0, padded - size);
    struct section_header header = {kind, rows, .stored_size = padded, .plain_size = plain->len};
    write_section(writer, header, body);
}

static void write_rows(finished_writer *writer, enum section_kind kind, const char *rows,
                       uint32_t count)
{
    g_autoptr(GByteArray) plain = g_byte_array_new();
    for (uint32_t step = SECTION_MAX_ROWS; count && !writer->error;) {
        step = MIN(step, count);
        columns_encode(kind, rows, step, g_byte_array_set_size(plain, 0));
        if (plain->len > SECTION_MAX_SIZE) {
            step /= 2;
            writer->error = step ? 0 : EFBIG;
            continue;
        }
        write_compressed(writer, kind, step, plain);
        rows += step * schemas[kind].row_size;
        count -= step;
    }
}

static void write_owned_rows(finished_writer *writer, const struct profile *profile,
                             enum section_kind kind, uint32_t end)
{
    struct owned_rows ownership = schemas[kind].ownership;
    g_autoptr(GArray) owned = g_array_new(false, false, schemas[ownership.owned].row_size);
    for (uint32_t i = writer->written[kind]; i < end; i++) {
        void *row = section_row(profile, kind, i);
        uint32_t first = G_STRUCT_MEMBER(uint32_t, row, ownership.first_offset);
        uint32_t count = G_STRUCT_MEMBER(uint32_t, row, ownership.count_offset);
        if (count)
            g_array_append_vals(owned, section_row(profile, ownership.owned, first), count);
    }
    write_rows(writer, ownership.owned, owned->data, owned->len);
}

static void write_up_to(finished_writer *writer, const struct profile *profile,
                        enum section_kind kind, uint32_t end)
{
    uint32_t first = writer->written[kind];
    if (end <= first)
        return;
    if (schemas[kind].ownership.owned)
        write_owned_rows(writer, profile, kind, end);
    write_rows(writer, kind, section_row(profile, kind, first), end - first);
    writer->written[kind] = end;
}

static void write_table(finished_writer *writer, const struct profile *profile,
                        enum section_kind kind)
{
    write_up_to(writer, profile, kind, section_table(profile, kind)->len);
}

static void write_traces_up_to(finished_writer *writer, const struct profile *profile, uint32_t end)
{
    uint32_t nodes = 0, locations = 0;
    for (uint32_t i = writer->written[SECTION_TRACES]; i < end; i++)
        nodes = MAX(nodes, PROFILE_AT(profile, trace, i)->node + 1);
    for (uint32_t i = writer->written[SECTION_NODES]; i < nodes; i++)
        locations = MAX(locations, PROFILE_AT(profile, node, i)->location + 1);
    write_up_to(writer, profile, SECTION_LOCATIONS, locations);
    write_up_to(writer, profile, SECTION_NODES, nodes);
    write_up_to(writer, profile, SECTION_TRACES, end);
}

static void write_start(finished_writer *writer, const struct profile *profile)
{
    struct file_prefix prefix = {.version = FORMAT_VERSION, .kind = FILE_FINISHED};
    memcpy(prefix.magic, FORMAT_MAGIC, sizeof prefix.magic);
    if (!writer->started)
        write_bytes(writer, &prefix, sizeof prefix);
    writer->started = true;
    write_table(writer, profile, SECTION_MODULES);
    write_table(writer, profile, SECTION_ZONES);
}

static void write_rest_of_shared_tables(finished_writer *writer, const struct profile *profile)
{
    write_table(writer, profile, SECTION_LOCATIONS);
    write_table(writer, profile, SECTION_NODES);
    write_table(writer, profile, SECTION_SOURCES);
}

static void write_part_totals(finished_writer *writer, const struct profile *profile)
{
    write_section(writer, (struct section_header){.kind = SECTION_PART}, NULL);
    for (int kind = SECTION_RUNS; kind < SECTION_KINDS; kind++)
        writer->written[kind] = 0;
    write_table(writer, profile, SECTION_RUNS);
    write_table(writer, profile, SECTION_PROCESSES);
    write_table(writer, profile, SECTION_THREADS);
    write_table(writer, profile, SECTION_ZONE_TOTALS);
    write_table(writer, profile, SECTION_HEAP_POINTS);
}

static void write_timeline(finished_writer *writer, const struct profile *profile)
{
    write_table(writer, profile, SECTION_LOCK_EVENTS);
    write_table(writer, profile, SECTION_EVENTS);
    write_table(writer, profile, SECTION_ZONE_EVENTS);
}

void write_shared_tables(finished_writer *writer, const struct profile *profile)
{
    write_start(writer, profile);
    write_rest_of_shared_tables(writer, profile);
}

void write_part(finished_writer *writer, const struct profile *profile)
{
    write_part_totals(writer, profile);
    write_table(writer, profile, SECTION_TRACES);
    write_timeline(writer, profile);
}

void forget_part(struct profile *profile)
{
    for (int kind = SECTION_RUNS; kind < SECTION_KINDS; kind++)
        g_array_set_size(section_table(profile, kind), 0);
}

static void write_moved_traces(finished_writer *writer, const struct section_header *header,
                               const void *body, const uint32_t *new_nodes)
{
    g_autofree void *plain = g_malloc(header->plain_size);
    g_autofree struct profile_trace *traces = g_new0(struct profile_trace, header->rows);
    struct row_range anything[SECTION_KINDS];
    for (int kind = 0; kind < SECTION_KINDS; kind++)
        anything[kind] = (struct row_range){0, PROFILE_MAX_ROWS};
    size_t size = ZSTD_decompress(plain, header->plain_size, body,
                                  ZSTD_findFrameCompressedSize(body, header->stored_size));
    struct cursor cursor = cursor_over(plain, header->plain_size);
    if (size != header->plain_size ||
        columns_decode(SECTION_TRACES, &cursor, traces, header->rows, anything, NULL)) {
        writer->error = EIO;
        return;
    }
    for (uint32_t i = 0; i < header->rows; i++)
        traces[i].node = new_nodes[traces[i].node];
    write_rows(writer, SECTION_TRACES, (const char *)traces, header->rows);
}

void write_spooled_parts(finished_writer *writer, FILE *spool, const uint32_t *new_nodes)
{
    bool rewound = fseek(spool, 0, SEEK_SET) == 0;
    struct section_header header;
    while (rewound && !writer->error && fread(&header, sizeof header, 1, spool) == 1) {
        g_autofree void *body = g_malloc(header.stored_size + 1);
        if (fread(body, 1, header.stored_size, spool) != header.stored_size)
            writer->error = EIO;
        else if (header.kind == SECTION_TRACES && new_nodes)
            write_moved_traces(writer, &header, body, new_nodes);
        else
            write_section(writer, header, body);
    }
    if (!rewound || ferror(spool))
        writer->error = errno;
}

void write_end(finished_writer *writer)
{
    write_section(writer, (struct section_header){.kind = SECTION_END}, NULL);
}

void write_finished(finished_writer *writer, const struct profile *profile)
{
    uint32_t count = PROFILE_COUNT(profile, trace);
    if (count <= SMALL_PROFILE_TRACES)
        writer->level = SMALL_PROFILE_LEVEL;
    write_start(writer, profile);
    write_part_totals(writer, profile);
    uint32_t batch = CLAMP(count / BATCHES + 1, FIRST_BATCH_MIN_ROWS, SECTION_MAX_ROWS);
    for (uint32_t end = batch; writer->written[SECTION_TRACES] < count;
         end += MAX(batch, SMALL_PROFILE_TRACES))
        write_traces_up_to(writer, profile, MIN(count, end));
    write_rest_of_shared_tables(writer, profile);
    write_timeline(writer, profile);
    write_end(writer);
}
