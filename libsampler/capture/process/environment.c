#include "capture/process/environment.h"

#include "capture/handler/kernel.h"
#include "capture/heap/heap.h"
#include "capture/linking/binding.h"
#include "format/recording_file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
#define PRELOAD_SEPARATORS " :"
#define LIBRARY_NAME "libsampler.so"
#define HEAP_LIBRARY_NAME "libsampler-heap.so"

/* Several times what the library takes of each. */
enum { LEAST_MEMORY_LIMIT = 32 << 20, LEAST_STACK_LIMIT = 128 << 10 };

static char join_entry[JOIN_ENTRY_SIZE];
static char library[PATH_MAX];      /* absolute; empty if LD_PRELOAD could not carry it */
static char heap_library[PATH_MAX]; /* likewise, and if it is not loaded */
static long joined_as;              /* the user */

static const char *value_in(const char *entry, const char *name)
{
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

const char *environment_value(char *const *environment, const char *name)
{
    const char *value = NULL;
    for (; environment && *environment && !value; environment++)
        value = value_in(*environment, name);
    return value;
}

struct preload {
    const char *path;
    size_t length;
};

/* Steps through a list of preloads, starting from {list, 0}. */
static bool next_preload(struct preload *preload)
{
    preload->path += preload->length;
    preload->path += strspn(preload->path, PRELOAD_SEPARATORS);
    preload->length = strcspn(preload->path, PRELOAD_SEPARATORS);
    return preload->length;
}

#define FOR_EACH_PRELOAD(name, environment)                                                        \
    for (struct preload name = {environment_value(environment, PRELOAD) ?: "", 0};                 \
         next_preload(&(name));)

static bool name_starts_with(struct preload preload, const char *start)
{
    const char *slash = memrchr(preload.path, '/', preload.length);
    return strncmp(slash ? slash + 1 : preload.path, start, strlen(start)) == 0;
}

static bool is_sampler(struct preload preload)
{
    return name_starts_with(preload, LIBRARY_NAME) ||
           (strncmp(preload.path, library, preload.length) == 0 && !library[preload.length]);
}

static bool is_ours(struct preload preload)
{
    return is_sampler(preload) || name_starts_with(preload, HEAP_LIBRARY_NAME);
}

/* Where LD_PRELOAD names the sampler, or NULL. */
static const char *sampler_in(char *const *environment)
{
    FOR_EACH_PRELOAD(preload, environment)
    {
        if (is_sampler(preload))
            return preload.path;
    }
    return NULL;
}

bool environment_preloads_sampler(char *const *environment)
{
    FOR_EACH_PRELOAD(preload, environment)
    {
        if (is_ours(preload))
            return true;
    }
    return false;
}

static bool is_below(int resource, uint64_t least)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    KERNEL(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur < least;
}

bool limits_are_low(void)
{
    return is_below(RLIMIT_AS, LEAST_MEMORY_LIMIT) || is_below(RLIMIT_DATA, LEAST_MEMORY_LIMIT) ||
           is_below(RLIMIT_STACK, LEAST_STACK_LIMIT);
}

/* Landlock is only asked by open. Only access leaves out the capabilities that an exec drops. */
static bool is_out_of_reach(const char *path, bool for_writing)
{
    if (KERNEL(SYS_faccessat, AT_FDCWD, path, for_writing ? R_OK | W_OK : R_OK) != 0)
        return true;
    long fd = KERNEL(SYS_openat, AT_FDCWD, path, (for_writing ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (fd >= 0)
        KERNEL(SYS_close, fd);
    return fd < 0 && fd != -EMFILE;
}

static bool is_for_other_recording(char *const *environment)
{
    const char *join = environment_value(environment, JOIN_VARIABLE);
    return join && *join_entry && strcmp(join, value_in(join_entry, JOIN_VARIABLE)) != 0;
}

enum obstacle environment_obstacle(char *const *environment)
{
    if (is_for_other_recording(environment))
        return OBSTACLE_OTHER_RECORDING;
    if (limits_are_low())
        return OBSTACLE_LOW_LIMIT;
    const char *colon = strchr(join_entry, ':');
    if (!(*library && is_out_of_reach(library, false)) && colon &&
        !is_out_of_reach(colon + 1, true))
        return OBSTACLE_NONE;
    return KERNEL(SYS_getuid) != joined_as ? OBSTACLE_OTHER_USER : OBSTACLE_OUT_OF_REACH;
}

static size_t entry_count(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

size_t environment_room(char *const *environment, bool preload)
{
    const char *named = sampler_in(environment);
    const char *list = environment_value(environment, PRELOAD) ?: "";
    bool is_right = !environment_preloads_sampler(environment);
    if (preload)
        is_right = environment_value(environment, JOIN_VARIABLE) &&
                   (!*library || (named && *named == '/' &&
                                  strncmp(list, heap_library, strlen(heap_library)) == 0));
    if (is_right || is_for_other_recording(environment))
        return 0;
    return (entry_count(environment) + 3) * sizeof(char *) + sizeof PRELOAD "=::" + strlen(list) +
           strlen(library) + strlen(heap_library);
}

static void append_preload(char *list, struct preload preload)
{
    char *end = list + strlen(list);
    if (end > list && preload.length)
        *end++ = ':';
    *(char *)mempcpy(end, preload.path, preload.length) = '\0';
}

char **environment_for_child(char *const *environment, bool preload, void *room)
{
    size_t count = entry_count(environment);
    char **copy = room, **end = copy, *entry = (char *)(copy + count + 3);
    char *list = stpcpy(entry, PRELOAD "=");
    if (preload) /* it must come before any allocator */
        stpcpy(list, heap_library);
    struct preload ours = {library, preload ? strlen(library) : 0};
    FOR_EACH_PRELOAD(found, environment)
    {
        if (is_ours(found) && !is_sampler(found) && (*heap_library || !preload))
            continue;
        bool is_replaced = is_sampler(found) && (*library || !preload);
        append_preload(list, is_replaced ? ours : found);
        ours.length = is_replaced ? 0 : ours.length;
    }
    append_preload(list, ours);

    for (size_t i = 0; i < count; i++)
        if (!value_in(environment[i], PRELOAD))
            *end++ = environment[i];
    if (*list)
        *end++ = entry;
    if (preload && !environment_value(environment, JOIN_VARIABLE))
        *end++ = join_entry;
    *end = NULL;
    return copy;
}

/* Not setenv, which a shell replaces, nor malloc, which a raw fork may have left locked. The copy
 * lasts as long as the process. */
void environment_set_own(bool preload)
{
    size_t size = environment_room(__environ, preload);
    long room = size ? KERNEL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : -1;
    if (room >= 0)
        __environ = environment_for_child(__environ, preload, (void *)room);
}

static void note_library(const char *name, char path[PATH_MAX])
{
    if (name[0] == '/')
        strncat(path, name, PATH_MAX - 1);
    else if (!realpath(name, path))
        path[0] = '\0';
    if (path[strcspn(path, PRELOAD_SEPARATORS)])
        path[0] = '\0';
}

void environment_pass_on(const char *join)
{
    strncat(stpcpy(join_entry, JOIN_VARIABLE "="), join,
            sizeof join_entry - sizeof JOIN_VARIABLE - 1);
    joined_as = KERNEL(SYS_getuid);
    note_library(own_library_name(), library);
    Dl_info heap;
    if (*library && heap_library_address() && dladdr((void *)heap_library_address(), &heap))
        note_library(heap.dli_fname, heap_library);
    environment_set_own(true);
}

bool environment_is_passed_on(void)
{
    return *join_entry;
}
