#include "symbols/elf/module_file.h"

#include "symbols/elf/file.h"
#include "symbols/lookup/regular_file.h"

#include <errno.h>
#include <string.h>

/* clang-format off */
G_DEFINE_QUARK(sprof-module-file-error, module_file_error)
/* clang-format on */

static bool same_build_id(const char *recorded, const char *found)
{
    return found && strncmp(recorded, found, 2 * BUILD_ID_MAX) == 0;
}

static bool is_the_file_that_ran(const struct profile_module *module, const struct elf_file *file,
                                 GError **error)
{
    if (module->build_id && !same_build_id(module->build_id, file->build_id)) {
        g_set_error(error, MODULE_FILE_ERROR, MODULE_FILE_CHANGED,
                    "%s has changed since the recording: its build id was %.12s and is now %.12s",
                    module->path, module->build_id, file->build_id ? file->build_id : "absent");
        return false;
    }
    if (!module->build_id && ((uint64_t)file->status.st_size != module->file_size ||
                              modification_time_ns(&file->status) != module->file_mtime_ns)) {
        g_set_error(error, MODULE_FILE_ERROR, MODULE_FILE_CHANGED,
                    "%s has changed since the recording: it has no build id, and its size or time "
                    "of modification differs",
                    module->path);
        return false;
    }
    return true;
}

static struct elf_file *open_kept_image(const struct profile_module *module, GError **error)
{
    struct elf_file *file =
        module->image ? elf_file_from_memory(module->path, module->image) : NULL;
    if (!file)
        g_set_error(error, MODULE_FILE_ERROR, MODULE_FILE_MISSING,
                    "the profile does not hold the code of %s", module->path);
    return file;
}

struct elf_file *module_file_open_at(const struct profile_module *module, const char *path,
                                     GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    if (file) {
        g_free(file->path);
        file->path = g_strdup(module->path);
        return is_the_file_that_ran(module, file, error) ? g_steal_pointer(&file) : NULL;
    }
    if (errno == ENOEXEC || errno == EINVAL)
        g_set_error(error, MODULE_FILE_ERROR, MODULE_FILE_CHANGED,
                    "%s has changed since the recording: it is no longer an ELF file",
                    module->path);
    else
        g_set_error(error, MODULE_FILE_ERROR, MODULE_FILE_MISSING, "cannot read %s: %s",
                    module->path, g_strerror(errno));
    return NULL;
}

struct elf_file *module_file_open(const struct profile_module *module, GError **error)
{
    if (module->kind != MODULE_FILE || (module->image && g_bytes_get_size(module->image)))
        return open_kept_image(module, error);
    return module_file_open_at(module, module->path, error);
}

GBytes *module_read_code(const struct elf_file *file, uint64_t address, uint64_t size,
                         GError **error)
{
    struct cursor code = elf_file_bytes_at(file, address);
    if (!code.size) {
        g_set_error(error, MODULE_FILE_ERROR, MODULE_FILE_DAMAGED,
                    "%s has no code at 0x%" G_GINT64_MODIFIER "x", file->path, address);
        return NULL;
    }
    return g_bytes_new(code.data, MIN(size, code.size));
}
