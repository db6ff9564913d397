#include "profile/files/draft.h"

#include "format/output_path.h"

#include <errno.h>
#include <unistd.h>

static void pass_on(const struct error_text *error_text, GError **error)
{
    int code = errno ? errno : EIO;
    g_set_error_literal(error, PROFILE_ERROR, code, error_text->text);
}

bool draft_failed(const draft *draft, int code, GError **error)
{
    g_set_error(error, PROFILE_ERROR, code, "cannot write %s: %s; %s", draft->path,
                g_strerror(code),
                code == ENOSPC || code == EDQUOT ? "free some space, or choose another place"
                                                 : "choose another place");
    return false;
}

bool draft_open(draft *draft, const char *path, GError **error)
{
    if (g_strlcpy(draft->path, path, sizeof draft->path) >= sizeof draft->path)
        return draft_failed(draft, ENAMETOOLONG, error);
    struct error_text error_text;
    int fd = output_open_draft(draft->path, draft->name, &error_text);
    if (fd < 0) {
        pass_on(&error_text, error);
        draft->name[0] = '\0';
        return false;
    }
    draft->stream = fdopen(fd, "w+");
    if (draft->stream)
        return true;
    close(fd);
    return draft_failed(draft, ENOMEM, error);
}

void draft_unlink(draft *draft)
{
    if (draft->name[0])
        unlink(draft->name);
    draft->name[0] = '\0';
}

void draft_clear(draft *draft)
{
    g_clear_pointer(&draft->stream, fclose);
    draft_unlink(draft);
}

char *draft_publish(draft *draft, int replaced_fd, GError **error)
{
    bool overwrite = is_file_at(draft->path, replaced_fd);
    struct error_text error_text;
    if (fclose(g_steal_pointer(&draft->stream)) != 0 ||
        (overwrite && rename(draft->name, draft->path) != 0)) {
        draft_failed(draft, errno, error);
        return NULL;
    }
    bool published = overwrite || output_publish(draft->name, draft->path, &error_text);
    draft->name[0] = '\0';
    if (!published) {
        pass_on(&error_text, error);
        return NULL;
    }
    return g_strdup(draft->path);
}
