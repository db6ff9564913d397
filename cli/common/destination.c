#include "cli/common/destination.h"

#include "format/output_path.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *volatile open_draft_path;

static void remove_draft_and_die(int signal_number)
{
    if (open_draft_path)
        unlink(open_draft_path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void remove_if_interrupted(const char *draft)
{
    static const int interruptions[] = {SIGHUP, SIGINT, SIGTERM};
    open_draft_path = draft;
    for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++)
        if (signal(interruptions[i], remove_draft_and_die) == SIG_IGN)
            signal(interruptions[i], SIG_IGN);
}

static bool cannot_write(const struct destination *destination, int cause, GError **error)
{
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause),
                "cannot write %s: %s; name another place with -o", destination->path,
                g_strerror(cause));
    return false;
}

static bool holds_profile(const char *path)
{
    char magic[sizeof FORMAT_MAGIC - 1] = {0};
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool matches = fread(magic, sizeof magic, 1, file) == 1 && has_format_magic(magic);
    fclose(file);
    return matches;
}

/* /dev/stdout and its like must be written in place even when they lead to an ordinary file. */
static bool names_a_descriptor(const char *path)
{
    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           g_str_has_prefix(path, "/proc/self/fd/");
}

static bool open_draft(struct destination *destination, const char *target, GError **error)
{
    if (holds_profile(target)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                    "%s is a profile, which this would destroy; name another file with -o",
                    destination->path);
        return false;
    }
    if (access(target, W_OK) != 0 && errno != ENOENT)
        return cannot_write(destination, errno, error);
    destination->target = g_strdup(target);
    char draft[PATH_MAX];
    struct error_text error_text;
    int fd = output_open_draft(destination->target, draft, &error_text);
    if (fd < 0)
        return cannot_write(destination, errno, error);
    destination->draft = g_strdup(draft);
    remove_if_interrupted(destination->draft);
    destination->stream = fdopen(fd, "w");
    return destination->stream || cannot_write(destination, errno, error);
}

struct destination *destination_open(const char *path, GError **error)
{
    g_autoptr(Destination) destination = g_new0(struct destination, 1);
    if (!path || strcmp(path, "-") == 0) {
        destination->stream = stdout;
        return g_steal_pointer(&destination);
    }
    destination->path = g_strdup(path);
    char target[PATH_MAX];
    struct error_text error_text;
    bool in_place = names_a_descriptor(path);
    if (g_strlcpy(target, path, sizeof target) >= sizeof target) {
        cannot_write(destination, ENAMETOOLONG, error);
    } else if (!in_place && !output_follow_links(target, &in_place, &error_text)) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_ACCES, error_text.text);
    } else if (in_place) {
        destination->stream = fopen(target, "ae");
        if (!destination->stream)
            cannot_write(destination, errno, error);
    } else {
        open_draft(destination, target, error);
    }
    return destination->stream ? g_steal_pointer(&destination) : NULL;
}

bool destination_commit(struct destination *destination, GError **error)
{
    if (destination->stream == stdout)
        return true;
    int earlier_cause = ferror(destination->stream) ? errno ?: EIO : 0;
    if (fclose(g_steal_pointer(&destination->stream)) != 0)
        return cannot_write(destination, errno, error);
    if (earlier_cause)
        return cannot_write(destination, earlier_cause, error);
    if (destination->draft && rename(destination->draft, destination->target) != 0)
        return cannot_write(destination, errno, error);
    open_draft_path = NULL;
    g_clear_pointer(&destination->draft, g_free);
    return true;
}

void destination_destroy(struct destination *destination)
{
    if (destination->stream && destination->stream != stdout)
        fclose(destination->stream);
    if (destination->draft)
        unlink(destination->draft);
    open_draft_path = NULL;
    g_free(destination->path);
    g_free(destination->target);
    g_free(destination->draft);
    g_free(destination);
}
