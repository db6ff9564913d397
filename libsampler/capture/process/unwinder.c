#include "capture/process/unwinder.h"

#include "capture/handler/sampler.h"
#include "capture/handler/walk.h"
#include "capture/wrappers/real.h"
#include "unwind/loading.h"
#include "unwind/walker.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_UNSET_PAIRS = 64 };

/* The places in libunwind's data that hold two descriptors of -1. */
struct unset_pairs {
    uintptr_t library_address;
    size_t count;
    int *pairs[MOST_UNSET_PAIRS];
};

static int find_unset_pairs(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct unset_pairs *found = argument;
    for (int i = 0; info->dlpi_addr == found->library_address && i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        int *word = (int *)(info->dlpi_addr + segment->p_vaddr);
        for (const int *end = word + segment->p_filesz / sizeof *word; word + 1 < end; word++)
            if (word[0] == -1 && word[1] == -1 && found->count < MOST_UNSET_PAIRS)
                found->pairs[found->count++] = word;
    }
    return 0;
}

static bool is_pipe(const int fds[2])
{
    struct stat ends[2];
    return fds[0] != fds[1] && fstat(fds[0], &ends[0]) == 0 && fstat(fds[1], &ends[1]) == 0 &&
           S_ISFIFO(ends[0].st_mode) && ends[0].st_ino == ends[1].st_ino;
}

/* Before 1.8, libunwind opens a pipe on its first use, for checks that our accessors never ask of
 * it. It must also forget the numbers: the program may use this libunwind too, which would then
 * read and write whatever took them. With none, it opens a pipe when it needs one. */
static const char *bind_without_pipe(void *library)
{
    struct link_map *map;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    struct unset_pairs unset = {.library_address = map->l_addr};
    dl_iterate_phdr(find_unset_pairs, &unset);
    const char *error = walker_bind(&own_walker, library);
    for (size_t i = 0; i < unset.count; i++) {
        int *fds = unset.pairs[i];
        if (!is_pipe(fds))
            continue;
        close(fds[0]);
        close(fds[1]);
        fds[0] = fds[1] = -1;
    }
    return error;
}

bool unwinder_load(struct complaint *complaint)
{
    if (own_walker.libunwind.space)
        return true;
    sampler.clock_gettime = libc_function("clock_gettime", "GLIBC_2.17");
    /* Local, or its _Unwind_ functions would take over exceptions. Deeply bound, or its locks and
     * masks would go through our wrappers; a sanitizer's dlopen refuses that. */
    __typeof__(dlopen) *libc_dlopen = libc_function("dlopen", "GLIBC_2.34");
    void *library = libc_dlopen(LIBUNWIND_SONAME, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    const char *error = library ? bind_without_pipe(library) : dlerror();
    if (!error)
        return true;
    complain(complaint, "%s; install libunwind8", error);
    errno = ELIBACC;
    return false;
}
