#include "perf/code_files.h"

#include "arch/cpu.h"
#include "format/hash.h"
#include "format/nanoseconds.h"
#include "record/modules.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"
#define VDSO_NAME "[vdso]"
#define NOBODY 65534

/* lld leaves a page between segments, which the file does not have. */
enum { MOST_PAGES_OF_PADDING = 3 };

static guint hash_file(const void *file)
{
    return ((const struct code_file *)file)->inode;
}

static gboolean is_same_file(const void *left, const void *right)
{
    const struct code_file *a = left, *b = right;
    return a->device == b->device && a->inode == b->inode;
}

void code_files_init(struct code_files *files, const struct writer *writer,
                     module_listener *listener)
{
    *files = (struct code_files){writer, listener, g_hash_table_new(hash_file, is_same_file)};
}

void code_files_deinit(struct code_files *files)
{
    g_clear_pointer(&files->in_use, g_hash_table_unref);
}

static void announce(const struct code_files *files, recording_ref module, int tid)
{
    if (module && files->listener)
        files->listener(recording_at(files->writer->recording, module), tid);
}

recording_ref code_files_add_anonymous(struct code_files *files, int pid, int tid)
{
    recording_ref module = writer_add_anonymous_module(files->writer, pid);
    announce(files, module, tid);
    return module;
}

static struct image *image_in_process(int tid, uint64_t header_address)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? NULL : image_in_memory(fd, header_address);
}

/* All 64-bit processes have the same vDSO, so ours serves. */
static struct image *own_vdso(void)
{
    int fd = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    return fd < 0 ? NULL : image_in_memory(fd, getauxval(AT_SYSINFO_EHDR));
}

/* Only root can open a library that an upgrade has deleted, but the process still holds it. */
static struct image *open_image(int tid, int root, const struct mapping *mapping)
{
    int fd = proc_open_mapped_file(tid, root, mapping, O_RDONLY);
    if (fd >= 0)
        return image_of_file(fd);
    for (uint64_t pages = 0; pages <= MOST_PAGES_OF_PADDING; pages++) {
        uint64_t header = mapping->start - mapping->offset - pages * page_size(), bias;
        struct image *image = image_in_process(tid, header);
        if (!image)
            continue;
        if (image_find_bias(image, mapping->start, mapping->end - mapping->start, mapping->offset,
                            &bias) &&
            bias + image->start == header)
            return image;
        image_destroy(image);
    }
    return NULL;
}

/* Both are 0 for an image in memory. */
static void read_version(const struct image *image, uint64_t *size, uint64_t *changed_ns)
{
    struct stat status = {0};
    if (!image->header_address)
        fstat(image->fd, &status);
    *size = status.st_size;
    *changed_ns = nanoseconds_of(status.st_mtim);
}

/* Whose word a file is, if we are root and it is not root's own. Anyone may be root in a container.
 */
static uint32_t provider_of(const struct image *image, int root)
{
    struct stat file, theirs, ours;
    if (geteuid() != 0 || fstat(image->fd, &file) != 0)
        return 0;
    bool is_contained = fstat(root, &theirs) == 0 && stat("/", &ours) == 0 &&
                        (theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino);
    return file.st_uid ?: is_contained ? NOBODY : 0;
}

static void add_module(struct code_file *file, const char *mapped_path, int root)
{
    const struct image *image = file->image;
    struct module_block module = {.kind = file->inode ? MODULE_FILE : MODULE_VDSO,
                                  .build_id_size = image->build_id_size,
                                  .file_size = file->size,
                                  .file_mtime_ns = file->changed_ns};
    memcpy(module.build_id, image->build_id, image->build_id_size);
    size_t length = strlen(mapped_path);
    length -= g_str_has_suffix(mapped_path, DELETED) ? strlen(DELETED) : 0;
    g_autofree char *path = g_strndup(mapped_path, length);
    const Elf64_Ehdr *vdso = file->inode ? NULL : (const Elf64_Ehdr *)image->header_address;
    uint32_t provider = provider_of(image, root);
    const struct writer *writer = file->owner->writer;
    if (vdso)
        file->module = writer_add_module(writer, &module, path, vdso,
                                         vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr));
    else
        file->module =
            writer_add_module(writer, &module, path, &provider, provider ? sizeof provider : 0);
    uint64_t hash = mix_hash(mix_hash(file->device, file->inode), file->changed_ns);
    file->fingerprint = hash_bytes(hash, image->build_id, image->build_id_size);
}

/* Our descriptor keeps the inode from being reused, but not from being written to. */
static bool is_unchanged(const struct code_file *file)
{
    uint64_t size, changed_ns;
    read_version(file->image, &size, &changed_ns);
    return size == file->size && changed_ns == file->changed_ns;
}

struct code_file *code_file_of(struct code_files *files, int tid, int root,
                               const struct mapping *mapping)
{
    bool is_vdso = strcmp(mapping->path, VDSO_NAME) == 0 && mapping->start > UINT32_MAX;
    if (!mapping->inode && !is_vdso)
        return NULL;
    struct code_file wanted = {files, .device = mapping->device, .inode = mapping->inode};
    struct code_file *file = g_hash_table_lookup(files->in_use, &wanted);
    if (file && is_unchanged(file))
        return code_file_acquire(file);
    if (!(wanted.image = mapping->inode ? open_image(tid, root, mapping) : own_vdso()))
        return NULL;
    file = g_rc_box_dup(sizeof wanted, &wanted);
    read_version(file->image, &file->size, &file->changed_ns);
    add_module(file, mapping->path, root);
    announce(files, file->module, tid);
    /* An image in memory ends with its process, so no other may use it. */
    if (is_vdso || !file->image->header_address)
        g_hash_table_add(files->in_use, file);
    return file;
}

struct code_file *code_file_acquire(struct code_file *file)
{
    return file ? g_rc_box_acquire(file) : NULL;
}

static void clear_file(void *data)
{
    struct code_file *file = data;
    if (g_hash_table_lookup(file->owner->in_use, file) == file)
        g_hash_table_remove(file->owner->in_use, file);
    image_destroy(file->image);
}

void code_file_release(struct code_file *file)
{
    if (file)
        g_rc_box_release_full(file, clear_file);
}
