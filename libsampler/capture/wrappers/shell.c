/* The functions that start a shell from inside libc, with the process's own environment. */
#include "capture/process/environment.h"
#include "capture/process/session.h"
#include "capture/wrappers/calls.h"
#include "format/hash.h"
#include "format/recording_file.h"
#include "record/tasks.h"

#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wordexp.h>

/* A copy of the environment with our variables put back, for one call at a time. Another thread may
 * be reading it, so it is never unmapped. */
static struct {
    bool is_lent;
    char **entries, **programs_own;
    size_t size;
    uint64_t hash_when_lent;
    const char *own_preload, *own_join; /* the program's values, or NULL */
} copy;

static uint64_t hash_of_copy(void)
{
    uint64_t hash = 0;
    for (char **entry = copy.entries; *entry; entry++)
        hash = mix_hash(hash, (uintptr_t)*entry);
    return hash;
}

/* Another thread's setenv or unsetenv has changed the copy in place. Neither makes it longer. */
static void take_over_changes(void)
{
    char **end = copy.programs_own;
    for (char **entry = copy.entries; end && *end && *entry; entry++) {
        char *alone[] = {*entry, NULL};
        if ((size_t)(*entry - (char *)copy.entries) >= copy.size) {
            if (copy.own_join || !environment_value(alone, JOIN_VARIABLE))
                *end++ = *entry;
        } else if (copy.own_preload) {
            *end++ = (char *)copy.own_preload - strlen("LD_PRELOAD=");
        }
    }
    if (end)
        *end = NULL;
}

static bool make_room(size_t size)
{
    if (size <= copy.size)
        return true;
    long room = KERNEL(SYS_mmap, NULL, 2 * size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room < 0)
        return false;
    copy.entries = (char **)room;
    copy.size = 2 * size;
    return true;
}

static void note_unsampled_shell(enum obstacle obstacle)
{
    struct launch_block *note =
        writer_add_launch(&sampler.writer, sampler.process, UNKNOWN_PID, monotonic_ns(),
                          _PATH_BSHELL, strlen(_PATH_BSHELL));
    if (note)
        note->obstacle = obstacle;
}

/* Returns whether the copy was lent. */
static bool before_shell(void)
{
    if (!session_file() || !sampler.running)
        return false;
    enum obstacle obstacle = environment_obstacle(__environ);
    if (obstacle_bars_library(obstacle)) {
        note_unsampled_shell(obstacle);
        environment_set_own(false);
        return false;
    }
    size_t size = environment_room(__environ, true);
    if (!size || __atomic_exchange_n(&copy.is_lent, true, __ATOMIC_ACQUIRE))
        return false;
    copy.programs_own = __environ;
    copy.own_preload = environment_value(__environ, "LD_PRELOAD");
    copy.own_join = environment_value(__environ, JOIN_VARIABLE);
    if (make_room(size)) {
        environment_for_child(__environ, true, copy.entries);
        copy.hash_when_lent = hash_of_copy();
        __environ = copy.entries;
    }
    return true;
}

static void after_shell(const bool *was_lent)
{
    if (!*was_lent)
        return;
    if (copy.entries && __environ == copy.entries) {
        if (hash_of_copy() != copy.hash_when_lent)
            take_over_changes();
        __environ = copy.programs_own;
    }
    __atomic_store_n(&copy.is_lent, false, __ATOMIC_RELEASE);
}

#define WITH_SHELL_ENVIRONMENT()                                                                   \
    __attribute__((cleanup(after_shell), unused)) bool was_lent = before_shell()

DECLARE_REAL(system);
DECLARE_REAL(popen);
DECLARE_REAL(wordexp);

EXPORT int system(const char *command)
{
    WITH_SHELL_ENVIRONMENT();
    return (int)call_blocking(
        &(struct blocking_call){REAL(system), CALL_SLEEPS | CALL_DISARMED, {(long)command}});
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    WITH_SHELL_ENVIRONMENT();
    return REAL(popen)(command, mode);
}

EXPORT int wordexp(const char *words, wordexp_t *result, int flags)
{
    if (flags & WRDE_NOCMD || (!strstr(words, "$(") && !strchr(words, '`')))
        return REAL(wordexp)(words, result, flags);
    WITH_SHELL_ENVIRONMENT();
    return REAL(wordexp)(words, result, flags);
}
