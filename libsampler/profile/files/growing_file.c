#include "profile/files/growing_file.h"

#include "format/liveness.h"
#include "format/output_path.h"
#include "profile/files/draft.h"
#include "profile/finished/writer.h"
#include "profile/merge.h"

#include <errno.h>
#include <fcntl.h>

struct growing_file {
    draft published;        /* only its stream and path */
    struct profile *shared; /* the rows that parts refer to; NULL if no part can be appended */
    finished_writer writer;
};

struct growing_file *growing_file_create(void)
{
    return g_new0(struct growing_file, 1);
}

void growing_file_destroy(struct growing_file *file)
{
    g_clear_pointer(&file->shared, profile_destroy);
    finished_writer_clear(&file->writer);
    draft_clear(&file->published);
    g_free(file);
}

int growing_file_descriptor(const struct growing_file *file)
{
    return file->published.stream ? fileno(file->published.stream) : -1;
}

static bool append(struct growing_file *file, const struct profile *runs, const draft *to,
                   GError **error)
{
    if (!profile_merge(file->shared, runs, error))
        return false;
    file->writer.out = to->stream;
    write_shared_tables(&file->writer, file->shared);
    write_part(&file->writer, file->shared);
    forget_part(file->shared);
    int code = file->writer.error ?: fflush(to->stream) == 0 ? 0 : errno;
    return !code || draft_failed(to, code, error);
}

static bool publish(struct growing_file *file, draft *fresh, char path[PATH_MAX], GError **error)
{
    g_auto(draft) kept = {0};
    kept.stream = fdopen(fcntl(fileno(fresh->stream), F_DUPFD_CLOEXEC, 0), "a");
    if (!kept.stream)
        return draft_failed(fresh, EMFILE, error);
    file_hold(fileno(kept.stream));
    g_autofree char *went_to = draft_publish(fresh, growing_file_descriptor(file), error);
    if (!went_to)
        return false;
    draft_clear(&file->published);
    file->published.stream = g_steal_pointer(&kept.stream);
    g_strlcpy(file->published.path, went_to, PATH_MAX);
    g_strlcpy(path, went_to, PATH_MAX);
    return true;
}

static bool write_anew(struct growing_file *file, char path[PATH_MAX], const struct profile *all,
                       GError **error)
{
    g_auto(draft) draft = {0};
    if (!draft_open(&draft, path, error))
        return false;
    g_clear_pointer(&file->shared, profile_destroy);
    file->shared = profile_create();
    finished_writer_clear(&file->writer);
    file->writer = finished_writer_start(draft.stream);
    return append(file, all, &draft, error) && publish(file, &draft, path, error);
}

bool growing_file_update(struct growing_file *file, char path[PATH_MAX], const struct profile *all,
                         const struct profile *latest, GError **error)
{
    bool updated = file->shared && is_file_at(path, growing_file_descriptor(file))
                       ? append(file, latest, &file->published, error)
                       : write_anew(file, path, all, error);
    if (!updated)
        g_clear_pointer(&file->shared, profile_destroy);
    return updated;
}
