#include "symbols/runtimes/perf_map.h"

#include "format/descriptor.h"
#include "symbols/lookup/limits.h"
#include "symbols/lookup/regular_file.h"
#include "symbols/runtimes/jit_names.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* File times lag the clock by a tick, and some file systems keep whole seconds. */
static const uint64_t FILE_TIME_SLACK_NS = 2000000000;

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* The line's own newline stops the scan. */
static bool read_hex_field(const char **text, uint64_t *value)
{
    const char *start = skip_blanks(*text);
    if (!g_ascii_isxdigit(*start))
        return false;
    char *end;
    *value = g_ascii_strtoull(start, &end, 16);
    *text = skip_blanks(end);
    return *text != end;
}

static void apply_line(const char *line, const char *end, struct places places, GStringChunk *names)
{
    uint64_t start, size;
    if (!read_hex_field(&line, &start) || !read_hex_field(&line, &size))
        return;
    while (end > line && g_ascii_isspace(end[-1]))
        end--;
    struct places covered = places_between(places, start, start + size);
    if (covered.begin == covered.end || line == end || !*line)
        return;
    const char *name = g_string_chunk_insert_len(names, line, end - line);
    FOR_EACH_PLACE(place, covered) {
        place->symbol = name;
        place->function_address = start;
        place->function_size = size;
    }
}

void perf_map_apply(struct cursor text, struct places places, GStringChunk *names)
{
    const uint8_t *end;
    while (text.size && (end = memchr(text.data, '\n', text.size))) {
        apply_line((const char *)text.data, (const char *)end, places, names);
        text = cursor_from(text, end + 1 - text.data);
    }
}

/* Anyone can write to /tmp, and pids come round again. Root may have run a service that changed
 * its user, so it accepts any owner. */
static const char *reason_to_distrust(const struct stat *status, uint64_t started_unix_ns)
{
    if (geteuid() != 0 && status->st_uid != geteuid() && status->st_uid != 0)
        return "belongs to another user";
    if (modification_time_ns(status) + FILE_TIME_SLACK_NS < started_unix_ns)
        return "is older than the recording";
    return NULL;
}

static void describe_functions(struct places places, GStringChunk *names)
{
    FOR_EACH_PLACE(place, places) {
        if (!place->symbol)
            continue;
        struct function function = function_of_jit_name(place->symbol, names);
        place->position.file = function.file;
        place->scope = g_memdup2(&(struct scope){.function = g_memdup2(&function, sizeof function)},
                                 sizeof(struct scope));
    }
}

char *perf_map_path(int32_t pid)
{
    return g_strdup_printf("/tmp/perf-%d.map", pid);
}

void look_up_perf_map(struct lookup *lookup, const char *path, uint64_t started_unix_ns)
{
    struct stat status;
    /* A link would let the process choose among the files that only root can read. */
    AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC | (geteuid() == 0 ? O_NOFOLLOW : 0));
    g_autofree char *held = g_strdup_printf("/proc/self/fd/%d", handle);
    int fd = regular_file_open(held, &status);
    if (fd < 0)
        return;
    g_autoptr(GMappedFile) map = g_mapped_file_new_from_fd(fd, false, NULL);
    close(fd);
    const char *reason = map ? reason_to_distrust(&status, started_unix_ns) : "cannot be read";
    if (reason) {
        lookup_note(lookup, "%s %s, so it was not used", path, reason);
        return;
    }
    struct cursor text = {.data = (uint8_t *)g_mapped_file_get_contents(map),
                          .size = g_mapped_file_get_length(map)};
    allow_work_on(text.size);
    GStringChunk *names = g_string_chunk_new(4096);
    perf_map_apply(text, lookup->places, names);
    describe_functions(lookup->places, names);
    lookup->source = SYMBOLS_PERF_MAP;
    lookup->debug_path = path;
}
