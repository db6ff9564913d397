#include "symbols/lookup/downloads.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_SECONDS = 10,
    DEFAULT_SECONDS_IF_ON_PACE = 60, /* for a download that will be whole by then */
    ACTIVE_SECONDS = 2,              /* the client reports progress at least once a second */
    FORGOTTEN_SECONDS = 600,         /* a process that runs for long tries again */
};

struct shared {
    _Atomic gint64 waited_us; /* while any download was under way */
    _Atomic gint64 last_report_us;
    _Atomic uint64_t received, expected;
    atomic_int active;
    atomic_bool cancelled;
};

static struct shared unshared, *_Atomic shared = &unshared;

/* The one download of this worker. */
static struct {
    gint64 limit_us, limit_on_pace_us, start_us;
    long received, expected;
    bool given_up;
} download;

bool downloads_are_on(void)
{
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    return servers && servers[strspn(servers, " ")];
}

void downloads_join(int fd)
{
    void *page = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page != MAP_FAILED)
        shared = page;
}

int downloads_prepare(void)
{
    static GMutex lock;
    static int fd = -1;
    struct rlimit limit;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (fd < 0 && downloads_are_on() && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        limit.rlim_cur >= sizeof *shared && (fd = memfd_create("sprof", MFD_CLOEXEC)) >= 0 &&
        ftruncate(fd, sizeof *shared) == 0)
        downloads_join(fd);
    if (g_get_monotonic_time() - shared->last_report_us >
        (gint64)FORGOTTEN_SECONDS * G_USEC_PER_SEC)
        shared->waited_us = 0;
    return fd;
}

struct download_progress downloads_progress(void)
{
    /* A worker may have died in the middle of one. */
    bool recent = g_get_monotonic_time() - shared->last_report_us < ACTIVE_SECONDS * G_USEC_PER_SEC;
    return (struct download_progress){shared->active > 0 && recent, shared->received,
                                      shared->expected};
}

bool downloads_cancel(void)
{
    return downloads_progress().active && !atomic_exchange(&shared->cancelled, true);
}

/* The client's own limit is only on the first 100 KB of each file. */
static void read_limits(void)
{
    if (download.limit_us)
        return;
    const char *given = g_getenv("DEBUGINFOD_TIMEOUT");
    gint64 seconds = given ? g_ascii_strtoll(given, NULL, 10) : DEFAULT_SECONDS;
    download.limit_us = (seconds > 0 ? MIN(seconds, G_MAXINT) : G_MAXINT) * G_USEC_PER_SEC;
    download.limit_on_pace_us =
        given ? download.limit_us : (gint64)DEFAULT_SECONDS_IF_ON_PACE * G_USEC_PER_SEC;
}

static bool must_give_up(gint64 now_us)
{
    double left = download.expected - download.received;
    bool on_pace = download.received > 0 && left >= 0 &&
                   shared->waited_us + left / download.received * (now_us - download.start_us) <
                       download.limit_on_pace_us;
    return shared->cancelled || (shared->waited_us >= download.limit_us && !on_pace);
}

static int on_progress(G_GNUC_UNUSED void *client, long received, long expected)
{
    gint64 now_us = g_get_monotonic_time();
    shared->waited_us += now_us - atomic_exchange(&shared->last_report_us, now_us);
    /* Until it knows a size, the client counts other things. */
    if (expected > 0) {
        shared->received += received - download.received;
        shared->expected += expected - download.expected;
        download.received = received;
        download.expected = expected;
    }
    return download.given_up = must_give_up(now_us);
}

/* Older clients note a download that was given up as a file that the server lacks. */
static void forget_miss(const char *build_id)
{
    g_autofree char *old = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
    const char *cache = g_getenv("DEBUGINFOD_CACHE_PATH")
                            ?: g_file_test(old, G_FILE_TEST_IS_DIR) ? old
                                                                    : usual;
    g_autofree char *path = g_build_filename(cache, build_id, "debuginfo", NULL);
    struct stat status;
    if (!strchr(build_id, '/') && lstat(path, &status) == 0 && status.st_size == 0)
        unlink(path);
}

/* The client library brings in curl and TLS, so it is loaded only when it has a server to ask. */
static char *ask_client(const char *build_id, struct lookup *lookup)
{
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        lookup_note(lookup, "DEBUGINFOD_URLS is set, but its client is missing; install the "
                            "package libdebuginfod1");
        return NULL;
    }
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    void (*set_progress)(void *client, typeof(&on_progress)) =
        dlsym(library, "debuginfod_set_progressfn");
    int (*find)(void *client, const char *id, int zero_for_hex, char **path) =
        dlsym(library, "debuginfod_find_debuginfo");
    void *client = begin && set_progress && find ? begin() : NULL;
    if (!client)
        return NULL;
    set_progress(client, on_progress);
    char *path = NULL;
    int fd = find(client, build_id, 0, &path);
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}

char *download_debug_file(const char *build_id, const char *name, struct lookup *lookup)
{
    read_limits();
    download.start_us = g_get_monotonic_time();
    download.received = download.expected = 0;
    if (!downloads_progress().active)
        shared->last_report_us = download.start_us;
    /* With no server, the client still looks in its cache. */
    bool too_late = download.given_up = must_give_up(download.start_us);
    g_autofree char *servers = g_strdup(g_getenv("DEBUGINFOD_URLS"));
    g_setenv("DEBUGINFOD_URLS", too_late ? " " : servers, true);
    shared->active++;
    char *path = ask_client(build_id, lookup);
    shared->active--;
    g_setenv("DEBUGINFOD_URLS", servers, true);
    if (path || !download.given_up)
        return path;
    if (!too_late)
        forget_miss(build_id);
    if (shared->cancelled)
        lookup_note(lookup, "The download of debug info for %s was interrupted", name);
    else
        lookup_note(lookup,
                    "The download of debug info for %s was given up after %.0f s; "
                    "DEBUGINFOD_TIMEOUT sets the limit, in seconds",
                    name, (double)shared->waited_us / G_USEC_PER_SEC);
    return NULL;
}
