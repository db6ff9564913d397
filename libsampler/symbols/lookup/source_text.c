#include "symbols/lookup/source_text.h"

#include "symbols/lookup/regular_file.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct source_text {
    char *bytes; /* with a NUL after them */
    size_t size;
    uint64_t mtime_ns;
    GArray *line_starts; /* uint32_t, and after the last one the size */
    GHashTable *decoded; /* the lines asked for so far, by number */
};

/* To gcc and clang a carriage return on its own ends a line. To these compilers it does not. */
static bool lone_return_ends_line(const char *path)
{
    static const char *const others[] = {".rs",  ".go",  ".f",   ".for", ".f90",
                                         ".f95", ".f03", ".f08", NULL};
    const char *dot = strrchr(path, '.');
    g_autofree char *extension = g_ascii_strdown(dot ? dot : "", -1);
    return !g_strv_contains(others, extension);
}

static GArray *find_line_starts(const char *bytes, uint32_t size, const char *line_endings)
{
    GArray *starts = g_array_new(false, false, sizeof(uint32_t));
    uint32_t at = g_str_has_prefix(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while (at < size) {
        g_array_append_val(starts, at);
        do
            at += strcspn(bytes + at, line_endings) + 1;
        while (at < size && bytes[at - 1] == '\0');
        at += at < size && bytes[at - 1] == '\r' && bytes[at] == '\n';
    }
    return g_array_append_val(starts, size);
}

/* Not mapped: an editor may cut the file short at any moment. */
static char *read_up_to(int fd, size_t *size)
{
    char *bytes = g_malloc(*size + 1);
    size_t done = 0;
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(fd, bytes + done, *size - done))) > 0;)
        done += count;
    bytes[ *size = done] = '\0';
    return bytes;
}

struct source_text *source_text_read(const char *path)
{
    struct stat status;
    int fd = regular_file_open(path, &status);
    if (fd < 0)
        return NULL;
    struct source_text *text = NULL;
    if (status.st_size <= LARGEST_SOURCE_FILE) {
        text = g_new(struct source_text, 1);
        text->size = status.st_size;
        text->bytes = read_up_to(fd, &text->size);
        text->mtime_ns = modification_time_ns(&status);
        text->line_starts =
            find_line_starts(text->bytes, text->size, lone_return_ends_line(path) ? "\r\n" : "\n");
        text->decoded = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    close(fd);
    return text;
}

void source_text_free(struct source_text *text)
{
    g_hash_table_unref(text->decoded);
    g_array_unref(text->line_starts);
    g_free(text->bytes);
    g_free(text);
}

uint32_t source_text_line_count(const struct source_text *text)
{
    return text->line_starts->len - 1;
}

uint64_t source_text_mtime_ns(const struct source_text *text)
{
    return text->mtime_ns;
}

char *source_text_checksum(const struct source_text *text)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text->bytes, text->size);
}

const char *source_text_line(struct source_text *text, uint32_t number)
{
    if (number < 1 || number > source_text_line_count(text))
        return NULL;
    char *line = g_hash_table_lookup(text->decoded, GUINT_TO_POINTER(number));
    if (!line) {
        const uint32_t *start = &g_array_index(text->line_starts, uint32_t, number - 1);
        const char *bytes = text->bytes + start[0];
        size_t length = start[1] - start[0];
        while (length > 0 && (bytes[length - 1] == '\n' || bytes[length - 1] == '\r'))
            length--;
        line = g_utf8_make_valid(bytes, MIN(length, LONGEST_SOURCE_LINE));
        g_hash_table_insert(text->decoded, GUINT_TO_POINTER(number), line);
    }
    return line;
}
