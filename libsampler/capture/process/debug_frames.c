#include "capture/process/debug_frames.h"

#include "capture/handler/kernel.h"
#include "capture/handler/objects.h"
#include "unwind/debug_frame.h"

#include <fcntl.h>
#include <string.h>

/* Compiled code has a function in every few hundred bytes. The linker adds entries of its own. */
enum { MOST_BYTES_PER_ENTRY = 4096, LINKERS_ENTRIES = 3, COMPARED_BYTES = 1024 };

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *info, uint32_t type,
                                      uint32_t flags)
{
    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == type && (info->dlpi_phdr[i].p_flags & flags) == flags)
            return &info->dlpi_phdr[i];
    return NULL;
}

/* Spares each start from opening every library. */
static bool has_few_tables(const struct dl_phdr_info *info, const Elf64_Phdr *code)
{
    const Elf64_Phdr *index = find_segment(info, PT_GNU_EH_FRAME, 0);
    uint64_t entries = index ? index->p_memsz / 8 : 0;
    return entries <= LINKERS_ENTRIES + 1 || code->p_memsz / entries > MOST_BYTES_PER_ENTRY;
}

/* The start of a file has its layout and build id. */
static bool is_loaded_file(int fd, const struct dl_phdr_info *info)
{
    const Elf64_Phdr *first = find_segment(info, PT_LOAD, PF_R);
    char start[COMPARED_BYTES];
    long size =
        first && first->p_filesz < sizeof start ? (long)first->p_filesz : (long)sizeof start;
    return first && KERNEL(SYS_pread64, fd, start, size, first->p_offset) == size &&
           memcmp(start, (const void *)(info->dlpi_addr + first->p_vaddr), size) == 0;
}

static int load_if_wanted(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    const Elf64_Phdr *code = find_segment(info, PT_LOAD, PF_X);
    bool is_executable = !info->dlpi_name[0];
    if (!code || (!is_executable && (!strchr(info->dlpi_name, '/') || !has_few_tables(info, code))))
        return 0;
    long fd = KERNEL(SYS_openat, AT_FDCWD, is_executable ? "/proc/self/exe" : info->dlpi_name,
                     O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    struct debug_frame *table = debug_frame_load((int)fd);
    if (table && !(is_loaded_file((int)fd, info) &&
                   object_add_debug_frame(info->dlpi_addr + code->p_vaddr, table)))
        debug_frame_free(table);
    KERNEL(SYS_close, fd);
    return 0;
}

void debug_frames_load(void)
{
    dl_iterate_phdr(load_if_wanted, NULL);
}
