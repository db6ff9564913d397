#include "capture/unwinder.h"

#include "capture/handler/rules.h"
#include "capture/handler/sampler.h"
#include "capture/wrappers/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBUNWIND "libunwind-x86_64.so.8"
#define SYMBOL_NAME(function) "_Ux86_64_" #function
#define LOOK_UP(library, function) (unwinder.function = dlsym(library, SYMBOL_NAME(function)))

static bool is_pipe_end(int fd, int access, ino_t *inode)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))
        return false;
    *inode = status.st_ino;
    return fcntl(fd, F_GETFL) == (access | O_NONBLOCK) && fcntl(fd, F_GETFD) == FD_CLOEXEC;
}

/* Before 1.8, libunwind opens a pipe on its first use, for checks that our accessors never ask of
 * it. The pipe takes the two descriptors that are lowest just before. */
static void first_use(void)
{
    int lowest[2] = {open("/", O_PATH | O_CLOEXEC), open("/", O_PATH | O_CLOEXEC)};
    close(lowest[0]);
    close(lowest[1]);
    struct memory memory = {0};
    rule_decode(&(struct code_object){0}, 0, &memory, NULL);
    ino_t read_end, write_end;
    if (is_pipe_end(lowest[0], O_RDONLY, &read_end) &&
        is_pipe_end(lowest[1], O_WRONLY, &write_end) && read_end == write_end) {
        close(lowest[0]);
        close(lowest[1]);
    }
}

bool unwinder_load(struct complaint *complaint)
{
    if (unwinder.space)
        return true;
    sampler.clock_gettime = libc_function("clock_gettime", "GLIBC_2.17");
    /* Local, or its _Unwind_ functions would take over exceptions. Deeply bound, or its locks and
     * masks would go through our wrappers; a sanitizer's dlopen refuses that. */
    __typeof__(dlopen) *libc_dlopen = libc_function("dlopen", "GLIBC_2.34");
    void *library = libc_dlopen(LIBUNWIND, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    __typeof__(unw_create_addr_space) *create_space =
        library ? dlsym(library, SYMBOL_NAME(create_addr_space)) : NULL;
    if (!create_space || !LOOK_UP(library, init_remote) || !LOOK_UP(library, reg_states_iterate) ||
        !LOOK_UP(library, apply_reg_state) || !LOOK_UP(library, get_reg) ||
        !LOOK_UP(library, is_signal_frame) || !LOOK_UP(library, dwarf_search_unwind_table)) {
        complain(complaint, "%s; install libunwind8", dlerror());
        errno = ELIBACC;
        return false;
    }
    if (!(unwinder.space = create_space(&unwinder_accessors, 0)))
        return complain(complaint, "cannot start libunwind: %m");
    first_use();
    return true;
}
