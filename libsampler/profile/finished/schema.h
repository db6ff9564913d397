/* The layout of a finished profile: sections, each of which adds rows to one table, column by
 * column. Private to profile/; docs/format.md is the reference. */
#pragma once

#include "profile/profile.h"

#include <libdeflate.h>

/* These numbers are in files, so kinds are only ever added at the end. */
enum section_kind {
    SECTION_END = 1,
    SECTION_PART,
    SECTION_MODULES,
    SECTION_FRAMES,
    SECTION_LOCATIONS,
    SECTION_NODES,
    SECTION_ZONES,
    SECTION_SOURCE_LINES,
    SECTION_SOURCES,
    SECTION_RUNS, /* this and the rest belong to a part, and are numbered from its start */
    SECTION_PROCESSES,
    SECTION_THREADS,
    SECTION_TRACES,
    SECTION_ZONE_BUCKETS,
    SECTION_ZONE_TOTALS,
    SECTION_EVENTS,
    SECTION_ZONE_EVENTS,
    SECTION_HEAP_POINTS,
    SECTION_LOCK_EVENTS,
    SECTION_KINDS
};

enum {
    SECTION_MAX_ROWS = 1 << 16,
    SECTION_MAX_SIZE = 64 << 20, /* once it is decompressed */
    SECTION_MAX_RATIO = 64,      /* so that a small file cannot ask for much memory */
};

struct section_header {
    uint32_t kind, rows;
    uint32_t stored_size, plain_size;
    uint32_t body_checksum, header_checksum; /* CRC-32; the second is of all that precedes it */
};

static inline uint32_t section_checksum(const void *bytes, size_t size)
{
    return libdeflate_crc32(0, bytes, size);
}

static inline uint32_t section_header_checksum(const struct section_header *header)
{
    return section_checksum(header, offsetof(struct section_header, header_checksum));
}

static inline void section_sign(struct section_header *header, const void *body)
{
    header->body_checksum = section_checksum(body, header->stored_size);
    header->header_checksum = section_header_checksum(header);
}

enum column_type {
    COLUMN_NUMBER, /* the field's bits, as an unsigned number */
    COLUMN_INDEX,  /* a row of another table */
    COLUMN_TEXT,
    COLUMN_BYTES, /* a GBytes */
};

struct column {
    const char *name;
    size_t offset, size;
    enum column_type type;
    bool optional;            /* an index may be NO_INDEX; text may be NULL */
    bool delta;               /* written as the difference from the row before */
    bool may_be_absent;       /* from older files, whose rows then have zero there */
    uint64_t most;            /* a number's greatest value; 0 for any that fits */
    enum section_kind target; /* of an index */
};

/* Rows that own a stretch of another table: locations their frames, sources their lines, zone
 * totals their buckets. In a file the stretches adjoin, so only their lengths are kept. */
struct owned_rows {
    enum section_kind owned; /* 0 if the rows own nothing */
    size_t first_offset, count_offset;
};

struct schema {
    const char *name;
    size_t table_offset, row_size;
    const struct column *columns; /* ends with one that has no name */
    struct owned_rows ownership;
};

/* From SECTION_MODULES on. */
extern const struct schema schemas[SECTION_KINDS];

static inline GArray *section_table(const struct profile *profile, enum section_kind kind)
{
    return G_STRUCT_MEMBER(GArray *, profile, schemas[kind].table_offset);
}

static inline void *section_row(const struct profile *profile, enum section_kind kind, size_t row)
{
    return section_table(profile, kind)->data + row * schemas[kind].row_size;
}
