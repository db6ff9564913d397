/* A source file on disk, split into lines as its compiler counts them. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    LARGEST_SOURCE_FILE = 64 << 20,
    LONGEST_SOURCE_LINE = 1000, /* bytes; the rest of a longer line is left out */
};

/* NULL if `path` is no readable regular file, or too large. */
struct source_text *source_text_read(const char *path);
void source_text_free(struct source_text *text);
typedef struct source_text SourceText;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceText, source_text_free)

uint32_t source_text_line_count(const struct source_text *text);
uint64_t source_text_mtime_ns(const struct source_text *text);

/* SHA-256 of the file's bytes, in hex, to be freed. */
char *source_text_checksum(const struct source_text *text);

/* Valid UTF-8 that belongs to `text`; NULL if there is no such line. Lines count from 1. */
const char *source_text_line(struct source_text *text, uint32_t number);
