#include "capture/handler/modules.h"

#include "capture/handler/module_files.h"
#include "capture/handler/sampler.h"
#include "record/modules.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool is_plainly_absolute(const char *name)
{
    return name[0] == '/' && !(strlen(name) > 6 && memcmp(name, "/proc/", 6) == 0);
}

/* For when the kernel gives no name for the mapping. */
static const char *absolute_path(const char *name, char path[PATH_MAX])
{
    size_t name_size = strlen(name) + 1;
    long size = name[0] ? KERNEL(SYS_getcwd, path, PATH_MAX)
                        : KERNEL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX - 1);
    if (name[0] == '/' || size <= 0 || size + name_size > PATH_MAX)
        return name;
    if (name[0])
        path[size - 1] = '/';
    memcpy(path + size, name, name_size);
    return path;
}

static void note_status(struct module_block *module, const char *path)
{
    struct stat status = {0};
    if (path)
        KERNEL(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    module->file_size = status.st_size;
    module->file_mtime_ns = nanoseconds_of(status.st_mtim);
}

/* Spares most processes a look into /proc for libraries such as libc. */
static recording_ref find_kept_file(struct module_block *module, const char *path)
{
    if (!module->build_id_size || !sampler.writer.recording->supervised)
        return 0;
    note_status(module, path);
    struct module_block *known = writer_find_module(&sampler.writer, module, path, 0);
    return known && known->file_state == FILE_KEPT ? writer_ref_of(&sampler.writer, known) : 0;
}

static recording_ref add_file(struct module_block *module, const struct loaded_image *image)
{
    char link[PATH_MAX];
    const char *path = image->name;
    struct file_mapping mapping = mapping_of_image(image);
    bool is_plain = is_plainly_absolute(path);
    recording_ref ref = is_plain && !image->is_only_loaded ? find_kept_file(module, path) : 0;
    if (ref)
        return ref;
    enum link_state state =
        is_plain && image->is_only_loaded ? LINK_UNKNOWN : mapping_read_link(mapping, link);
    if (!is_plain)
        path = state == LINK_UNKNOWN ? absolute_path(path, link) : link;
    /* Another file may have the path by now. */
    note_status(module, state == LINK_DELETED ? NULL : path);
    if (state == LINK_DELETED && !module->build_id_size)
        module->pid = sampler.pid;
    module->file_state = image->is_only_loaded ? FILE_ONLY_LOADED : FILE_UNTOUCHED;
    ref = writer_add_module(&sampler.writer, module, path, NULL, 0);
    if (!image->is_only_loaded && !image->is_ours)
        module_file_offer(ref, mapping, state, link);
    return ref;
}

recording_ref module_of_image(const struct loaded_image *image)
{
    struct module_block module = {.kind = image->is_vdso ? MODULE_VDSO : MODULE_FILE,
                                  .build_id_size = image->build_id_size,
                                  .is_executable = image->is_executable};
    if (image->build_id)
        memcpy(module.build_id, image->build_id, image->build_id_size);
    if (image->is_vdso) {
        const Elf64_Ehdr *elf = (const Elf64_Ehdr *)(image->bias + image->first_segment->p_vaddr);
        return writer_add_module(&sampler.writer, &module, "[vdso]", elf,
                                 elf->e_shoff + elf->e_shnum * elf->e_shentsize);
    }
    return add_file(&module, image);
}

recording_ref module_for_anonymous_code(void)
{
    recording_ref module = writer_add_anonymous_module(&sampler.writer, sampler.pid);
    module_announce(module);
    return module;
}

recording_ref module_for_gaps(void)
{
    return writer_add_gap_module(&sampler.writer);
}
