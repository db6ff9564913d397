/* dlsym on libc's own handle, as ctypes and other foreign function interfaces use it, would find
 * functions that can take SIGPROF from under our timers. For those it finds our wrappers. */
#include "arch/abi.h"
#include "capture/linking/elf_object.h"
#include "capture/linking/real.h"

#include <dlfcn.h>

DECLARE_REAL(dlsym);

static bool sets_dispositions(const char *name)
{
    static const char *const names[] = {"sigaction",   "signal",        "bsd_signal", "ssignal",
                                        "sysv_signal", "__sysv_signal", "sigset",     "syscall"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names_are_equal(name, names[i]))
            return true;
    return false;
}

static void *find_through_wrappers(void *handle, const char *name)
{
    void *found = REAL(dlsym)(handle, name);
    return wrapper_just_before(name, found) ?: found;
}

/* The two special handles search from the caller's place. */
__attribute__((used)) static void *choose_dlsym(void *handle, const char *name)
{
    bool concerns_us =
        bind_symbols() && handle != RTLD_DEFAULT && handle != RTLD_NEXT && sets_dispositions(name);
    return concerns_us ? find_through_wrappers : REAL(dlsym);
}

EXPORT_DISPATCHER(dlsym, choose_dlsym);
