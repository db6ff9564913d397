#include "profile/save.h"

#include "profile/draft.h"
#include "profile/finished_writer.h"

#include <fcntl.h>
#include <unistd.h>

static bool write_draft(draft *draft, const struct profile *profile, const char *path,
                        GError **error)
{
    if (!draft_open(draft, path, error))
        return false;
    g_auto(finished_writer) writer = finished_writer_start(draft->stream);
    write_finished(&writer, profile);
    return !writer.error || draft_failed(draft, writer.error, error);
}

char *profile_save(const struct profile *profile, const char *path, GError **error)
{
    g_auto(draft) draft = {0};
    return write_draft(&draft, profile, path, error) ? draft_publish(&draft, false, error) : NULL;
}

static bool is_own_recording(const struct profile *profile, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct recording_header header;
    bool is_raw = pread(fd, &header, sizeof header, 0) == sizeof header &&
                  has_format_magic(&header) && header.prefix.kind == FILE_RAW;
    close(fd);
    for (uint32_t i = 0; is_raw && i < PROFILE_COUNT(profile, run); i++)
        if (PROFILE_AT(profile, run, i)->recording_id == header.id)
            return true;
    return false;
}

char *profile_save_over_recording(const struct profile *profile, const char *path, GError **error)
{
    g_auto(draft) draft = {0};
    if (!write_draft(&draft, profile, path, error))
        return NULL;
    return draft_publish(&draft, is_own_recording(profile, path), error);
}
