#include "capture/handler/modules.h"

#include "capture/handler/blocks.h"
#include "capture/handler/hash.h"

#include <string.h>
#include <sys/stat.h>

enum { LONGEST_CHAIN = 4096 };

/* Everything that tells one module from another, after the block's header. */
#define IDENTITY(module) ((const char *)(module) + sizeof(struct block))
enum { IDENTITY_SIZE = offsetof(struct module_block, path) - sizeof(struct block) };

static recording_ref find_or_add(const struct module_block *wanted, const char *path,
                                 const void *image, size_t image_size)
{
    size_t path_size = strlen(path) + 1, size = sizeof *wanted + path_size + image_size;
    uint64_t hash = hash_bytes(hash_bytes(0, IDENTITY(wanted), IDENTITY_SIZE), path, path_size);
    recording_ref *chain = &sampler.recording->module_index[hash % MODULE_INDEX_SIZE];
    recording_ref first = __atomic_load_n(chain, __ATOMIC_ACQUIRE), ref = first;
    struct module_block *module;
    for (int i = 0; i < LONGEST_CHAIN && (module = record_at(ref, size)); i++) {
        if (module->block.count == path_size + image_size &&
            memcmp(IDENTITY(module), IDENTITY(wanted), IDENTITY_SIZE) == 0 &&
            memcmp(module->path, path, path_size) == 0)
            return ref;
        ref = module->block.next;
    }

    if (!(module = block_allocate(size, 0)))
        return 0;
    memcpy(&module->block + 1, IDENTITY(wanted), IDENTITY_SIZE);
    memcpy(module->path, path, path_size);
    if (image)
        memcpy(module->path + path_size, image, image_size);
    module->block.count = path_size + image_size;
    ref = block_publish(&module->block, BLOCK_MODULE);
    do
        module->block.next = first;
    while (!__atomic_compare_exchange_n(chain, &first, ref, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED));
    return ref;
}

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
        return find_or_add(&module, "[vdso]", elf, elf->e_shoff + elf->e_shnum * elf->e_shentsize);
    }
    char buffer[PATH_MAX];
    const char *path = absolute_path(image, buffer);
    struct stat status = {0};
    KERNEL(SYS_stat, path, &status);
    module.file_size = status.st_size;
    module.file_mtime_ns = nanoseconds_of(status.st_mtim);
    return find_or_add(&module, path, NULL, 0);
}

recording_ref module_for_anonymous_code(void)
{
    const struct module_block module = {.kind = MODULE_ANONYMOUS, .pid = sampler.pid};
    return find_or_add(&module, "[anonymous]", NULL, 0);
}

recording_ref module_for_gaps(void)
{
    const struct module_block module = {.kind = MODULE_GAP};
    return find_or_add(&module, "", NULL, 0);
}
