#include "capture/handler/modules.h"

#include "capture/handler/sampler.h"
#include "record/modules.h"

#include <string.h>
#include <sys/stat.h>

static char *append_hex(char *text, uintptr_t number)
{
    for (int shift = (63 - __builtin_clzl(number | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *text++ = "0123456789abcdef"[number >> shift & 15];
    return text;
}

static bool read_link(const char *link, char path[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    const long deleted_length = sizeof deleted - 1;
    long length = KERNEL(SYS_readlink, link, path, PATH_MAX - 1);
    if (length <= 0)
        return false;
    if (length > deleted_length &&
        memcmp(path + length - deleted_length, deleted, deleted_length) == 0)
        length -= deleted_length;
    path[length] = '\0';
    return true;
}

/* The kernel's name for a mapping holds after a chdir, and for a program started through ld.so. */
static bool path_of_mapping(const struct loaded_image *image, char path[PATH_MAX])
{
    const Elf64_Phdr *segment = image->first_segment;
    if (!segment)
        return false;
    uintptr_t start = image->bias + segment->p_vaddr;
    char link[64] = "/proc/self/map_files/";
    char *end = append_hex(link + strlen(link), start & -(uintptr_t)PAGE_BYTES);
    *end++ = '-';
    *append_hex(end, (start + segment->p_filesz + PAGE_BYTES - 1) & -(uintptr_t)PAGE_BYTES) = '\0';
    return read_link(link, path);
}

static const char *absolute_path(const struct loaded_image *image, char path[PATH_MAX])
{
    const char *name = image->name;
    size_t name_size = strlen(name) + 1;
    bool through_descriptor = name_size > 6 && memcmp(name, "/proc/", 6) == 0;
    if (name[0] == '/' && !through_descriptor)
        return name;
    if (path_of_mapping(image, path) || (!name[0] && read_link("/proc/self/exe", path)))
        return path;
    long folder_size = KERNEL(SYS_getcwd, path, PATH_MAX);
    if (name[0] == '/' || !name[0] || folder_size <= 0 || folder_size + name_size > PATH_MAX)
        return name;
    path[folder_size - 1] = '/';
    memcpy(path + folder_size, name, name_size);
    return path;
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
    char buffer[PATH_MAX];
    const char *path = absolute_path(image, buffer);
    struct stat status = {0};
    KERNEL(SYS_stat, path, &status);
    module.file_size = status.st_size;
    module.file_mtime_ns = nanoseconds_of(status.st_mtim);
    return writer_add_module(&sampler.writer, &module, path, NULL, 0);
}

recording_ref module_for_anonymous_code(void)
{
    return writer_add_anonymous_module(&sampler.writer, sampler.pid);
}

recording_ref module_for_gaps(void)
{
    return writer_add_gap_module(&sampler.writer);
}
