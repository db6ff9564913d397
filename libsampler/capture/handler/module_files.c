#include "capture/handler/module_files.h"

#include "capture/handler/file_copies.h"
#include "capture/handler/sampler.h"
#include "format/hash.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/stat.h>

/* Copying takes about a millisecond a megabyte. */
enum { LARGEST_COPY_AT_ONCE = 4 << 20, LARGEST_COPY_AT_EXIT = 128 << 20, MOST_OFFERS = 256 };

struct offer {
    struct file_mapping mapping;
    uint64_t recording_id, link_hash;
    recording_ref module;
};

static struct offer offers[MOST_OFFERS];
static unsigned offer_count;

static char *append_hex(char *text, uintptr_t number)
{
    for (int shift = (63 - __builtin_clzl(number | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *text++ = "0123456789abcdef"[number >> shift & 15];
    return text;
}

struct file_mapping mapping_of_image(const struct loaded_image *image)
{
    const Elf64_Phdr *segment = image->first_segment;
    if (!segment)
        return (struct file_mapping){0};
    uintptr_t start = image->bias + segment->p_vaddr;
    return (struct file_mapping){start & -page_size(), whole_pages(start + segment->p_filesz),
                                 segment->p_offset == 0 && !(segment->p_flags & PF_W)};
}

enum link_state mapping_read_link(struct file_mapping mapping, char path[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    const long deleted_length = sizeof deleted - 1;
    char link[64] = "/proc/self/map_files/";
    char *end = append_hex(link + strlen(link), mapping.start);
    *end++ = '-';
    *append_hex(end, mapping.end) = '\0';
    long length = KERNEL(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    if (length <= 0)
        return LINK_UNKNOWN;
    bool is_deleted = length > deleted_length &&
                      memcmp(path + length - deleted_length, deleted, deleted_length) == 0;
    path[length - (is_deleted ? deleted_length : 0)] = '\0';
    return is_deleted ? LINK_DELETED : LINK_PRESENT;
}

static bool starts_with(const char *text, const char *start)
{
    return strlen(text) >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

bool is_packaged_path(const char *path)
{
    return starts_with(path, "/lib") || starts_with(path, "/usr/lib") ||
           starts_with(path, "/usr/bin/") || starts_with(path, "/usr/sbin/");
}

/* The first process to ask sets what the others are compared with. */
static bool differs_from_first(const char *path, uint64_t *first)
{
    struct stat status = {0};
    if (KERNEL(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0)
        return false;
    uint64_t own = mix_hash(mix_hash(0, status.st_dev), status.st_ino) | 1, expected = 0;
    return !__atomic_compare_exchange_n(first, &expected, own, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) &&
           expected != own;
}

static bool is_in_another_view(const char *path)
{
    struct recording_header *recording = sampler.writer.recording;
    bool has_other_mounts = differs_from_first("/proc/self/ns/mnt", &recording->first_mounts);
    return differs_from_first("/", &recording->first_root) ||
           (has_other_mounts && !is_packaged_path(path));
}

/* Where programs unpack a library, to delete it once it is unloaded. */
static bool is_temporary(const char *path)
{
    return starts_with(path, "/tmp/") || starts_with(path, "/var/tmp/") ||
           starts_with(path, "/dev/shm/");
}

static struct module_block *block_of(recording_ref module)
{
    return writer_record_at(&sampler.writer, module, sizeof(struct module_block));
}

static void copy_once(recording_ref module, struct file_mapping mapping, size_t limit)
{
    uint8_t *state = &block_of(module)->file_state, expected = FILE_ANNOUNCED;
    if (mapping.is_read_only &&
        __atomic_compare_exchange_n(state, &expected, FILE_KEPT, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED) &&
        !file_copy(module, (void *)mapping.start, limit))
        __atomic_store_n(state, FILE_ANNOUNCED, __ATOMIC_RELAXED);
}

static void wake_supervisor(void)
{
    struct recording_header *recording = sampler.writer.recording;
    __atomic_fetch_add(&recording->announcements, 1, __ATOMIC_RELEASE);
    if (recording->supervised)
        KERNEL(SYS_futex, &recording->announcements, FUTEX_WAKE, 1);
}

static bool is_news(struct module_block *block)
{
    uint8_t state = __atomic_load_n(&block->file_state, __ATOMIC_RELAXED);
    return state < FILE_ANNOUNCED &&
           __atomic_compare_exchange_n(&block->file_state, &state, FILE_ANNOUNCED, false,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void module_announce(recording_ref module)
{
    struct module_block *block = block_of(module);
    if (block && is_news(block))
        wake_supervisor();
}

static uint64_t hash_of_link(const char *link)
{
    return hash_bytes(0, link, strlen(link));
}

void module_file_offer(recording_ref module, struct file_mapping mapping, enum link_state state,
                       const char *link)
{
    struct module_block *block = block_of(module);
    if (!block || state == LINK_UNKNOWN) {
        module_announce(module);
        return;
    }
    if (is_news(block)) {
        bool may_go = is_in_another_view(link) || (is_temporary(link) && !block->is_executable);
        if (state == LINK_DELETED || (may_go && !sampler.writer.recording->supervised))
            copy_once(module, mapping, LARGEST_COPY_AT_ONCE);
        wake_supervisor();
    }
    unsigned slot = __atomic_fetch_add(&offer_count, 1, __ATOMIC_RELAXED);
    offers[slot % MOST_OFFERS] =
        (struct offer){mapping, sampler.writer.recording->id, hash_of_link(link), module};
}

void module_files_rescue(void)
{
    for (unsigned i = 0; i < MOST_OFFERS && i < offer_count; i++) {
        const struct offer *offer = &offers[i];
        const struct module_block *block =
            offer->recording_id == sampler.writer.recording->id ? block_of(offer->module) : NULL;
        if (!block || block->file_state != FILE_ANNOUNCED || !sampler.writer.recording->has_samples)
            continue;
        static char link[PATH_MAX]; /* an exit may come on a small signal stack */
        enum link_state state = mapping_read_link(offer->mapping, link);
        if (state != LINK_UNKNOWN && hash_of_link(link) == offer->link_hash &&
            (state == LINK_DELETED || is_in_another_view(link)))
            copy_once(offer->module, offer->mapping, LARGEST_COPY_AT_EXIT);
    }
}
