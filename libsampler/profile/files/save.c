#include "profile/files/save.h"

#include "format/live_folder.h"
#include "profile/files/draft.h"
#include "profile/finished/writer.h"

char *profile_save_over(const struct profile *profile, const char *path, int fd, GError **error)
{
    g_auto(draft) draft = {0};
    if (!draft_open(&draft, path, error))
        return NULL;
    g_auto(finished_writer) writer = finished_writer_start(draft.stream);
    write_finished(&writer, profile);
    if (!writer.error)
        return draft_publish(&draft, fd, error);
    draft_failed(&draft, writer.error, error);
    return NULL;
}

char *profile_save(const struct profile *profile, const char *path, GError **error)
{
    return profile_save_over(profile, path, -1, error);
}

void profile_save_checkpoint(const struct profile *profile, int fd, uint64_t id)
{
    g_autofree char *bytes = NULL;
    size_t size;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream)
        return;
    g_auto(finished_writer) writer = finished_writer_start(stream);
    write_finished(&writer, profile);
    if (fclose(stream) == 0 && !writer.error)
        stub_write_checkpoint(fd, id, bytes, size);
}
