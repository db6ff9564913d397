#include "capture/process/environment.h"

#include "capture/handler/kernel.h"
#include "format/recording_file.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
#define PRELOAD_SEPARATORS " :"
#define LIBRARY_NAME "libsampler.so"

static char join_entry[JOIN_ENTRY_SIZE];
static char library[PATH_MAX]; /* absolute; empty if LD_PRELOAD could not carry it */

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

/* Where a list of preloads names the sampler, or NULL. */
static const char *sampler_in(const char *list, size_t *length)
{
    for (; list && *list; list += *length + (list[*length] != '\0')) {
        *length = strcspn(list, PRELOAD_SEPARATORS);
        const char *slash = memrchr(list, '/', *length);
        if (strncmp(slash ? slash + 1 : list, LIBRARY_NAME, strlen(LIBRARY_NAME)) == 0 ||
            (*length && strncmp(list, library, *length) == 0 && !library[*length]))
            return list;
    }
    return NULL;
}

bool environment_preloads_sampler(char *const *environment)
{
    size_t length;
    return sampler_in(environment_value(environment, PRELOAD), &length);
}

static size_t entry_count(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

size_t environment_room(char *const *environment)
{
    const char *list = environment_value(environment, PRELOAD) ?: "";
    return (entry_count(environment) + 3) * sizeof(char *) + sizeof PRELOAD "=:" + strlen(list) +
           strlen(library);
}

/* Writes the entry with the sampler's place in the list taken by `replacement`. */
static void write_preloads(char *entry, const char *list, const char *replacement)
{
    size_t length = 0;
    const char *place = sampler_in(list, &length);
    const char *rest = place ? place + length : "";
    entry =
        mempcpy(stpcpy(entry, PRELOAD "="), list, place ? (size_t)(place - list) : strlen(list));
    if (!place && *list)
        *entry++ = ':';
    stpcpy(stpcpy(entry, replacement), rest + (!*replacement && *rest));
}

char *const *environment_for_child(char *const *environment, bool can_load_library, void *room)
{
    const char *join = environment_value(environment, JOIN_VARIABLE);
    const char *list = environment_value(environment, PRELOAD) ?: "";
    size_t length = 0;
    const char *named = sampler_in(list, &length);
    bool nested_run = join && strcmp(join, value_in(join_entry, JOIN_VARIABLE)) != 0;
    if (nested_run || (join && !library[0]))
        return environment;
    /* After a chroot or a setuid, the library may be out of reach. */
    can_load_library = can_load_library && KERNEL(SYS_access, library, R_OK) == 0;
    if (can_load_library ? join && named && named[0] == '/' : !named && library[0])
        return environment;

    size_t count = entry_count(environment);
    char **copy = room, **end = copy, *preloads = (char *)(copy + count + 3);
    if (library[0])
        write_preloads(preloads, list, can_load_library ? library : "");
    else
        stpcpy(stpcpy(preloads, PRELOAD "="), list);
    for (size_t i = 0; i < count; i++)
        if (!value_in(environment[i], PRELOAD))
            *end++ = environment[i];
    if (*value_in(preloads, PRELOAD))
        *end++ = preloads;
    if (!join)
        *end++ = join_entry;
    *end = NULL;
    return copy;
}

/* Not setenv, which a shell replaces, nor malloc, which a raw fork may have left locked. The copy
 * lasts as long as the process. */
void environment_set_own(bool can_load_library)
{
    size_t size = environment_room(environ);
    long room =
        KERNEL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room < 0)
        return;
    char *const *changed = environment_for_child(environ, can_load_library, (void *)room);
    if (changed == environ)
        KERNEL(SYS_munmap, room, size);
    environ = (char **)changed;
}

void environment_pass_on(const char *entry)
{
    strncpy(join_entry, entry, sizeof join_entry - 1);
    Dl_info self;
    if (!dladdr(library, &self))
        return;
    if (self.dli_fname[0] == '/')
        strncpy(library, self.dli_fname, sizeof library - 1);
    else if (!realpath(self.dli_fname, library))
        library[0] = '\0';
    if (strpbrk(library, PRELOAD_SEPARATORS))
        library[0] = '\0';
    environment_set_own(true);
}
