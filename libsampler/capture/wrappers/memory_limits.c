/* Keeps the recording's large, mostly empty mapping from counting against the program. */
#include "capture/handler/sampler.h"
#include "capture/linking/real.h"
#include "capture/process/session.h"
#include "format/recording_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* More than the threads that are allocating at this moment can take. */
enum { ALLOCATION_SLACK = 1 << 20 };

DECLARE_REAL(prlimit);
DECLARE_REAL(mlockall);

static void shrink_mapping(uint64_t address_limit)
{
    uint64_t size = sampler.writer.mapped_size, budget = recording_address_budget(address_limit);
    if (budget >= size || in_vfork_child())
        return;
    uint64_t needed = sampler.writer.recording->committed + ALLOCATION_SLACK;
    uint64_t kept = budget > needed ? budget : needed;
    if (kept + ALLOCATION_SLACK >= size ||
        !__atomic_compare_exchange_n(&sampler.writer.mapped_size, &size, kept, false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        return;
    munmap((char *)sampler.writer.recording + kept + ALLOCATION_SLACK,
           size - kept - ALLOCATION_SLACK);
}

EXPORT int prlimit(pid_t pid, __rlimit_resource_t resource, const struct rlimit *limit,
                   struct rlimit *old)
{
    int result = REAL(prlimit)(pid, resource, limit, old);
    struct rlimit now;
    if (result == 0 && limit && resource == RLIMIT_AS && session_is_open() &&
        getrlimit(RLIMIT_AS, &now) == 0)
        shrink_mapping(now.rlim_cur);
    return result;
}

EXPORT int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    return prlimit(0, resource, limit, NULL);
}

EXPORT int prlimit64(pid_t pid, __rlimit_resource_t resource, const struct rlimit64 *limit,
                     struct rlimit64 *old)
{
    return prlimit(pid, resource, (const struct rlimit *)limit, (struct rlimit *)old);
}

EXPORT int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    return prlimit(0, resource, (const struct rlimit *)limit, NULL);
}

static bool is_ours(uintptr_t start)
{
    extern char __bss_start[] __attribute__((visibility("hidden")));
    extern char _end[] __attribute__((visibility("hidden")));
    return start == (uintptr_t)sampler.writer.recording ||
           (start >= (uintptr_t)__bss_start && start < (uintptr_t)_end);
}

/* Returns 0 or an errno. */
static int lock_all_but_ours(FILE *maps, int flags)
{
    char line[PATH_MAX + 256];
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (rest[1] != 'r' || strstr(rest, " [v") || is_ours(start))
            continue;
        /* Like mlockall, this does not fail for pages that cannot be brought in. */
        if (mlock2((void *)start, end - start, MLOCK_ONFAULT) != 0)
            return errno;
        if (!(flags & MCL_ONFAULT))
            mlock((void *)start, end - start);
    }
    return 0;
}

EXPORT int mlockall(int flags)
{
    bool valid = !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));
    bool spare_ours = session_is_open() && valid && (flags & MCL_CURRENT);
    FILE *maps = spare_ours ? fopen("/proc/self/maps", "re") : NULL;
    if (!maps)
        return REAL(mlockall)(flags);
    int error = lock_all_but_ours(maps, flags);
    fclose(maps);
    if (!error)
        return flags & MCL_FUTURE ? REAL(mlockall)(flags & ~MCL_CURRENT) : 0;
    munlockall();
    errno = error;
    return -1;
}
