#include "cli/live/attach.h"

#include "cli/common/messages.h"
#include "format/active_clock.h"
#include "format/descriptor.h"
#include "format/generation.h"
#include "profile/files/load.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { RETRY_US = 10000 };
#define LONGEST_EXEC_NS (NS_PER_SECOND / 5)
#define LONGEST_START_NS (2 * NS_PER_SECOND)
#define SHORTEST_GENERATION_NS (300 * NS_PER_SECOND)

struct search {
    int pid, tid, fd;
    uint64_t start_ns;    /* of the recording at `fd` */
    bool has_sampler;     /* libsampler.so is loaded */
    bool has_unreachable; /* a shared mapping with no name that we could open */
};

static void consider(struct search *search, const struct mapping *mapping)
{
    search->has_sampler |= strstr(mapping->path, "/libsampler.so") != NULL;
    if (strcmp(mapping->permissions, "rw-s") != 0 || mapping->offset != 0)
        return;
    AUTO_CLOSE int root = proc_open_root(search->tid);
    int fd = proc_open_mapped_file(search->tid, root, mapping, O_RDWR);
    if (fd < 0) {
        search->has_unreachable |= g_str_has_suffix(mapping->path, " (deleted)");
        return;
    }
    struct recording_header header;
    bool is_recording = pread(fd, &header, sizeof header, 0) == sizeof header &&
                        has_format_magic(&header) && header.prefix.kind == FILE_RAW;
    /* A `sprof run` that is itself being profiled has two, and its own is the later. One that is
     * starting maps those that were abandoned, to settle them. */
    if (is_recording && header.prefix.version == FORMAT_VERSION &&
        header.start_ns > search->start_ns && recording_is_live(fd)) {
        int earlier = search->fd;
        search->fd = fd;
        search->start_ns = header.start_ns;
        fd = earlier;
    }
    if (fd >= 0)
        close(fd);
}

static int explain_absence(const struct search *search)
{
    if (!search->has_sampler)
        return fail("process %d has not loaded the sampler; start it with 'sprof run', with "
                    "--paused if it should not record until it is told to",
                    search->pid);
    if (search->has_unreachable)
        return fail("process %d records into memory, or into a file that was removed, which only "
                    "root can reach; try sudo, or start it with 'sprof run' or SPROF_OUTPUT",
                    search->pid);
    return fail("process %d has the sampler but no recording that you may open; it must call "
                "sprof_start, or be started with 'sprof run' or SPROF_OUTPUT",
                search->pid);
}

/* After `sprof run ./app & sprof top $!`, the recording may not be there yet. */
static bool may_yet_record(const struct search *search, bool is_needed)
{
    struct proc_stat stat;
    if (!proc_read_stat(search->pid, 0, &stat))
        return false;
    bool is_likely = is_needed || search->has_sampler || g_str_equal(stat.name, "sprof");
    return read_clock(CLOCK_BOOTTIME) - stat.start_ns <
           (is_likely ? LONGEST_START_NS : LONGEST_EXEC_NS);
}

/* Returns whether we may look into the process. A main thread that has ended shows no mappings. */
static bool search_mappings(struct search *search, bool is_needed)
{
    for (; (search->tid = proc_living_thread(search->pid)); g_usleep(RETRY_US)) {
        g_autofree char *text = proc_read(search->tid, "maps", NULL);
        struct mapping mapping;
        for (char *rest = text; proc_next_mapping(&rest, &mapping);)
            consider(search, &mapping);
        if (!text || search->fd >= 0 || !may_yet_record(search, is_needed))
            return text;
    }
    return false;
}

static int sample_from_outside(attachment *attachment, int pid, struct perf_request request)
{
    struct perf_engine *engine = outside_attach(request, pid);
    if (!engine)
        return STATUS_FAILED;
    const struct settings settings = {.rate_hz = request.rate_hz, .clock = request.clock};
    struct recording_file recording;
    struct error_text error_text;
    if (!recording_create_in_memory(&recording, &settings, &error_text)) {
        perf_engine_destroy(engine);
        return fail("%s", error_text.text);
    }
    outside_start(engine, &recording);
    *attachment = (struct attachment){pid, watch_process(pid), recording.header,
                                      recording.mapped_size, engine};
    return STATUS_OK;
}

int attach(attachment *attachment, const struct command *command, const char *pid_text,
           const struct perf_request *request)
{
    struct search search = {.fd = -1};
    int status = parse_pid(command, pid_text, &search.pid);
    if (status != STATUS_OK)
        return status;
    bool may_look = search_mappings(&search, !request);
    if (search.fd < 0 && request)
        return sample_from_outside(attachment, search.pid, *request);
    if (!search.tid)
        return fail("there is no process %d; 'pgrep NAME' finds a program's id", search.pid);
    if (search.fd < 0)
        return may_look ? explain_absence(&search)
                        : fail("cannot look into process %d; be its owner, or root", search.pid);
    void *header =
        mmap(NULL, RECORDING_HEADER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, search.fd, 0);
    if (header == MAP_FAILED)
        return fail("cannot map the recording of process %d: %s", search.pid, g_strerror(errno));
    *attachment = (struct attachment){search.pid, search.fd, header, RECORDING_HEADER_SIZE, NULL};
    return STATUS_OK;
}

bool attachment_is_live(const attachment *attachment)
{
    if (attachment->engine)
        return attachment->fd >= 0 && poll(&(struct pollfd){attachment->fd, POLLIN, 0}, 1, 0) <= 0;
    return recording_is_live(attachment->fd);
}

/* Our own recording makes room for new samples now and then. */
static struct profile *load_own(const attachment *attachment, const struct load_options *options,
                                GError **error)
{
    struct recording_header *header = attachment->header;
    perf_engine_catch_up(attachment->engine);
    struct profile *profile =
        profile_load_recording(header, attachment->mapped_size, options, error);
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    uint64_t age_ns = now_ns - header->totals[header->generation & 1].start_ns;
    if (age_ns > MAX(SHORTEST_GENERATION_NS, 10 * options->last_ns))
        recording_turn(header, now_ns);
    return profile;
}

struct profile *attachment_load(const attachment *attachment, uint64_t last_ns, bool timeline,
                                GError **error)
{
    const struct load_options options = {.timeline = timeline, .last_ns = last_ns, .trusted = true};
    if (attachment->engine)
        return load_own(attachment, &options, error);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", attachment->fd);
    struct profile *profile = profile_load(path, &options, error);
    struct stat status;
    if (profile && fstat(attachment->fd, &status) == 0 && status.st_uid != geteuid())
        for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++)
            PROFILE_AT(profile, module, i)->provider = status.st_uid;
    return profile;
}

const char *attachment_idleness(const attachment *attachment)
{
    uint64_t now_ns = g_get_monotonic_time() * 1000;
    if (now_ns >= attachment->header->window_end_ns)
        return "past its --duration";
    if (recording_is_paused(attachment->header))
        return "paused";
    return now_ns < attachment->header->window_start_ns ? "waiting out its --delay" : NULL;
}

void detach(attachment *attachment)
{
    if (!attachment->header)
        return;
    perf_engine_destroy(attachment->engine);
    munmap(attachment->header, attachment->mapped_size);
    close(attachment->fd);
}
