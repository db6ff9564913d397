#include "profile/files/load.h"

#include "format/live_folder.h"
#include "format/liveness.h"
#include "format/settings.h"
#include "profile/files/check.h"
#include "profile/heap_moments.h"
#include "profile/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOW_TO_RECORD "record one with 'sprof run COMMAND'"
/* How much a live recording may grow between our look at its size and our look at its header. */
enum { LIVE_GROWTH_ALLOWANCE = 8 << 20 };

/* What people pass by mistake. */
static const struct {
    const char *start;
    size_t size;
    const char *explanation;
} foreign_files[] = {
    {"PERFILE2", 8, "was recorded by perf; read it with 'perf report', or " HOW_TO_RECORD},
    {"\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0", 16,
     "was recorded by gperftools; read it with pprof, or " HOW_TO_RECORD},
    {"gmon", 4, "was recorded for gprof; read it with that, or " HOW_TO_RECORD},
    {"\177ELF", 4, "is a program or a library; " HOW_TO_RECORD},
    {"\x1f\x8b", 2, "is compressed with gzip; unpack it, unless it is an export for pprof"},
    {"\x28\xb5\x2f\xfd", 4, "is compressed with zstd; unpack it first"},
    {"\xfd"
     "7zXZ",
     5, "is compressed with xz; unpack it first"},
    {"SPROF\0\n", 7, "had its line endings converted; copy it again, as a binary file"},
    {"SPROF\0\r\r\n", 9, "had its line endings converted; copy it again, as a binary file"},
};

static bool refuse_foreign(struct input *input)
{
    const char *explanation = input->file.size ? NULL : "is empty; " HOW_TO_RECORD;
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_files); i++) {
        const void *start = cursor_peek(&input->file, 0, foreign_files[i].size);
        if (start && memcmp(start, foreign_files[i].start, foreign_files[i].size) == 0)
            explanation = foreign_files[i].explanation;
    }
    g_set_error(input->error, PROFILE_ERROR, EINVAL, "%s is not a sprof profile%s%s", input->name,
                explanation ? ": it " : "; ", explanation ? explanation : HOW_TO_RECORD);
    return false;
}

static bool refuse_stub(struct input *input)
{
    size_t size = input->file.size - MIN(input->file.size, sizeof(struct stub));
    g_autofree char *path =
        g_strndup(size ? cursor_peek(&input->file, sizeof(struct stub), size) : "", size);
    g_set_error(input->error, PROFILE_ERROR, ENOENT,
                "%s only stands for an unfinished recording, %s, which is gone or out of reach; "
                "use the run's own output, after 'sprof merge' on its machine if it was killed",
                input->name, path);
    return false;
}

static bool read_prefix(struct input *input, struct file_prefix *prefix)
{
    size_t known = MIN(input->file.size, sizeof prefix->magic);
    if (!known || memcmp(cursor_peek(&input->file, 0, known), FORMAT_MAGIC, known) != 0)
        return refuse_foreign(input);
    if (!cursor_copy(&input->file, 0, prefix, sizeof *prefix))
        return input_has_nothing_whole(input);
    if (prefix->version > FORMAT_VERSION) {
        g_set_error(input->error, PROFILE_ERROR, ENOTSUP,
                    "%s has format version %u, newer than the version %d that this sprof reads; "
                    "upgrade sprof",
                    input->name, prefix->version, FORMAT_VERSION);
        return false;
    }
    if (prefix->kind == FILE_STUB)
        return refuse_stub(input);
    if (!prefix->version || (prefix->kind != FILE_RAW && prefix->kind != FILE_FINISHED))
        return input_damaged(input, "its first bytes name no format");
    return true;
}

/* A stub gets here only if its recording is out of reach. */
static void narrow_to_checkpoint(struct input *input)
{
    struct stub stub;
    if (!cursor_copy(&input->file, 0, &stub, sizeof stub) || !has_format_magic(&stub) ||
        stub.prefix.kind != FILE_STUB || !stub.checkpoint.size)
        return;
    const void *bytes = cursor_peek(&input->file, stub.checkpoint.offset, stub.checkpoint.size);
    if (bytes) {
        input->file = cursor_over(bytes, stub.checkpoint.size);
        input->is_mapping = false;
    }
}

static struct profile *read_input(struct input *input)
{
    struct file_prefix prefix = {0};
    narrow_to_checkpoint(input);
    if (!read_prefix(input, &prefix))
        return NULL;
    g_autoptr(Profile) profile = profile_create();
    bool read = (prefix.kind == FILE_RAW ? read_raw : read_finished)(input, profile);
    profile_drop_indexes(profile);
    if (!read || !check_profile(input, profile))
        return NULL;
    profile_index_sources(profile);
    profile_lay_out_runs(profile);
    profile_choose_heap_moments(profile);
    return g_steal_pointer(&profile);
}

static struct input input_for(const char *name, const struct load_options *options, GError **error)
{
    return (struct input){
        .name = name, .options = options ? *options : (struct load_options){0}, .error = error};
}

struct profile *profile_load_bytes(const void *bytes, size_t size, const char *name,
                                   const struct load_options *options, GError **error)
{
    struct input input = input_for(name, options, error);
    input.file = cursor_over(bytes, size);
    return read_input(&input);
}

struct profile *profile_load_recording(const struct recording_header *recording, size_t size,
                                       const struct load_options *options, GError **error)
{
    struct input input = input_for("the recording", options, error);
    input.file = cursor_over(recording, size);
    input.live = true;
    input.is_mapping = true;
    return read_input(&input);
}

static struct profile *refuse_unreadable(struct input *input, int code)
{
    const char *remedy = code == ENOENT   ? "; check the name, or " HOW_TO_RECORD
                         : code == EISDIR ? "; name the profiles in it"
                         : code == EACCES
                             ? "; profiles are private to their owner, who can chmod it"
                             : "";
    if (code == ENOMEM)
        input_out_of_memory(input);
    else
        g_set_error(input->error, PROFILE_ERROR, code, "cannot read %s: %s%s", input->name,
                    g_strerror(code), remedy);
    return NULL;
}

/* A raw recording is mostly a hole, which need not take up addresses. */
static size_t size_worth_mapping(int fd, size_t file_size)
{
    char start[RECORDING_HEADER_SIZE];
    struct cursor file = cursor_over(start, sizeof start);
    struct recording_header header;
    if (pread(fd, start, sizeof start, 0) != sizeof start || !has_format_magic(start) ||
        !raw_copy_header(&file, &header))
        return MIN(file_size, sizeof start);
    if (header.prefix.kind != FILE_RAW)
        return file_size;
    return MIN(file_size, MIN(header.committed, RECORDING_MAX_SIZE) + LIVE_GROWTH_ALLOWANCE);
}

static struct profile *read_mapped(struct input *input, int fd, size_t file_size)
{
    size_t size = size_worth_mapping(fd, file_size);
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0) : NULL;
    if (bytes == MAP_FAILED)
        return refuse_unreadable(input, errno);
    input->file = cursor_over(bytes, size);
    input->is_mapping = true;
    struct file_prefix prefix;
    input->live = cursor_copy(&input->file, 0, &prefix, sizeof prefix) && prefix.kind == FILE_RAW &&
                  recording_is_live(fd);
    struct profile *profile = read_input(input);
    if (bytes)
        munmap(bytes, size);
    return profile;
}

/* Stops early at what is no profile, which may never end. */
static struct profile *read_stream(struct input *input, int fd)
{
    g_autofree char *bytes = NULL;
    size_t size = 0, capacity = 0;
    while (size < sizeof(struct file_prefix) || has_format_magic(bytes)) {
        if (size > RECORDING_MAX_SIZE)
            return refuse_unreadable(input, EFBIG);
        if (size == capacity) {
            char *larger = g_try_realloc(bytes, capacity += capacity / 2 + BLOCK_MAX_SIZE);
            if (!larger)
                return refuse_unreadable(input, ENOMEM);
            bytes = larger;
        }
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, bytes + size, capacity - size));
        if (got < 0)
            return refuse_unreadable(input, errno);
        if (!got)
            break;
        size += got;
    }
    input->file = cursor_over(bytes, size);
    return read_input(input);
}

static uint64_t unix_ns_of(struct statx_timestamp time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* The names of files in a profile can be chosen by whoever made it. A boot id, or an inode and its
 * time of birth, cannot be guessed from afar. */
static bool was_recorded_here(int fd)
{
    struct recording_header header;
    struct statx status;
    char host[sizeof header.host] = "";
    gethostname(host, sizeof host - 1);
    if (pread(fd, &header, sizeof header, 0) != sizeof header || !is_current_raw(&header) ||
        statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0 ||
        status.stx_uid != geteuid() || strncmp(host, header.host, sizeof host) != 0)
        return false;
    bool is_original =
        status.stx_ino == header.stub_inode && (status.stx_mask & STATX_BTIME) &&
        llabs(status.stx_btime.tv_sec - (int64_t)(header.start_unix_ns / NS_PER_SECOND)) <= 1;
    return is_original || (header.boot != UNKNOWN_BOOT && header.boot == own_boot());
}

static struct profile *read_descriptor(struct input *input, int fd)
{
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return refuse_unreadable(input, errno);
    if (!S_ISREG(status.stx_mode) || !status.stx_size)
        return read_stream(input, fd);
    input->born_ns = status.stx_mask & STATX_BTIME ? unix_ns_of(status.stx_btime) : 0;
    input->changed_ns = unix_ns_of(status.stx_mtime);
    return read_mapped(input, fd, status.stx_size);
}

struct profile *profile_load(const char *path, const struct load_options *options, GError **error)
{
    struct input input = input_for(path, options, error);
    int fd = stub_follow(stub_open(path, 0));
    if (fd < 0)
        return refuse_unreadable(&input, errno);
    live_file_note_deaths(fd);
    struct profile *profile = read_descriptor(&input, fd);
    bool from_elsewhere = !input.options.trusted && !was_recorded_here(fd);
    close(fd);
    for (uint32_t i = 0; profile && i < PROFILE_COUNT(profile, module); i++)
        PROFILE_AT(profile, module, i)->from_elsewhere = from_elsewhere;
    for (uint32_t i = 0; profile && i < PROFILE_COUNT(profile, run); i++) {
        PROFILE_AT(profile, run, i)->file = profile_intern(profile, path);
        PROFILE_AT(profile, run, i)->live |= input.live && !input.options.previous_generation;
    }
    return profile;
}

struct profile *profile_load_all(const char *const *paths, size_t count,
                                 const struct load_options *options, GError **error)
{
    g_autoptr(Profile) all = NULL;
    struct totals totals = {0};
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Profile) one = profile_load(paths[i], options, error);
        if (!one || (count > 1 && !check_merge(&totals, all, one, error)))
            return NULL;
        if (!all)
            all = g_steal_pointer(&one);
        else if (!profile_merge(all, one, error))
            return NULL;
    }
    profile_drop_indexes(all);
    profile_lay_out_runs(all);
    profile_choose_heap_moments(all);
    return g_steal_pointer(&all);
}
