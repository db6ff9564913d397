#include "capture/wrappers/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

extern struct real_function __start_sprof_real[] __attribute__((visibility("hidden")));
extern struct real_function __stop_sprof_real[] __attribute__((visibility("hidden")));

void *libc_function(const char *name, const char *version)
{
    return dlvsym(RTLD_DEFAULT, name, version);
}

static void *next_definition(const struct real_function *real)
{
    /* There is none after us when libc comes first, and then the wrappers are never called. */
    void *address = dlsym(RTLD_NEXT, real->name) ?: dlsym(RTLD_DEFAULT, real->name);
    /* Before glibc 2.36, RTLD_NEXT finds the oldest version. */
    if (real->version && address == libc_function(real->name, "GLIBC_2.2.5"))
        return libc_function(real->name, real->version);
    return address;
}

void resolve_real_functions(void)
{
    int error = errno;
    for (struct real_function *real = __start_sprof_real; real < __stop_sprof_real; real++)
        if (!real->address)
            real->address = next_definition(real);
    errno = error;
}
