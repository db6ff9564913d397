#include "format/program_file.h"

#include "arch/abi.h"
#include "arch/cpu.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#define CALL(number, a, b, c, d)                                                                   \
    raw_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), 0, 0)

enum { MOST_SEGMENTS = 32, MOST_DYNAMIC_ENTRIES = 128 };

/* Returns how many whole items were read. */
static size_t read_items(int fd, void *items, size_t item_size, size_t count, uint64_t offset)
{
    long size = CALL(SYS_pread64, fd, items, item_size * count, offset);
    return size > 0 ? size / item_size : 0;
}

static size_t at_most(uint64_t value, size_t limit)
{
    return value < limit ? value : limit;
}

static const char *take_word(const char *line, char word[SCRIPT_LINE_MAX])
{
    line += strspn(line, " \t");
    size_t length = strcspn(line, " \t\n");
    *(char *)mempcpy(word, line, length) = '\0';
    return line + length;
}

struct linkage {
    bool has_loader, needs_library, is_library;
};

static void read_dynamic(int fd, const Elf64_Phdr *segment, struct linkage *linkage)
{
    Elf64_Dyn entries[MOST_DYNAMIC_ENTRIES] = {0};
    size_t count = at_most(segment->p_filesz / sizeof *entries, MOST_DYNAMIC_ENTRIES);
    count = read_items(fd, entries, sizeof *entries, count, segment->p_offset);
    for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++) {
        linkage->needs_library |= entries[i].d_tag == DT_NEEDED;
        linkage->is_library |= entries[i].d_tag == DT_SONAME;
    }
}

static enum obstacle linkage_obstacle(int fd, const Elf64_Ehdr *header, char *loader)
{
    Elf64_Phdr segments[MOST_SEGMENTS] = {0};
    struct linkage linkage = {0};
    size_t count = read_items(fd, segments, sizeof *segments,
                              at_most(header->e_phnum, MOST_SEGMENTS), header->e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        linkage.has_loader |= segment->p_type == PT_INTERP;
        if (segment->p_type == PT_INTERP && segment->p_filesz < SCRIPT_LINE_MAX)
            read_items(fd, loader, 1, segment->p_filesz, segment->p_offset);
        if (segment->p_type == PT_DYNAMIC)
            read_dynamic(fd, segment, &linkage);
    }
    /* A loader can be run as a program, to load another. */
    if (!linkage.has_loader)
        return linkage.is_library ? OBSTACLE_OWN_LOADER : OBSTACLE_STATIC;
    if (strstr(loader, "ld-musl"))
        return OBSTACLE_MUSL;
    if (!linkage.needs_library)
        return OBSTACLE_NO_LIBC;
    return strcmp(loader, USUAL_LOADER) == 0 ? OBSTACLE_NONE : OBSTACLE_OWN_LOADER;
}

/* An exec that raises privileges makes the loader ignore LD_PRELOAD. */
static enum obstacle privilege_obstacle(int fd, const struct stat *status)
{
    long user = CALL(SYS_getuid, 0, 0, 0, 0);
    enum obstacle obstacle = OBSTACLE_NONE;
    if (status->st_mode & S_ISUID && status->st_uid != user)
        obstacle = OBSTACLE_SETUID;
    else if (status->st_mode & S_ISGID && status->st_mode & S_IXGRP &&
             status->st_gid != CALL(SYS_getgid, 0, 0, 0, 0))
        obstacle = OBSTACLE_SETGID;
    else if (user != 0 && CALL(SYS_fgetxattr, fd, "security.capability", NULL, 0) > 0)
        obstacle = OBSTACLE_CAPABILITIES;
    if (!obstacle)
        return OBSTACLE_NONE;
    struct statfs volume = {0};
    CALL(SYS_fstatfs, fd, &volume, 0, 0);
    bool is_ignored =
        volume.f_flags & ST_NOSUID || CALL(SYS_prctl, PR_GET_NO_NEW_PRIVS, 0, 0, 0) == 1;
    return is_ignored ? OBSTACLE_NONE : obstacle;
}

static void read_contents(int fd, struct program_file *file)
{
    union {
        char line[SCRIPT_LINE_MAX + 1];
        Elf64_Ehdr header;
    } start = {0};
    read_items(fd, &start, 1, SCRIPT_LINE_MAX, 0);
    if (strncmp(start.line, "#!", 2) == 0) {
        take_word(take_word(start.line + 2, file->interpreter), file->argument);
        file->is_script = *file->interpreter;
    } else if (strncmp(start.line, ELFMAG, SELFMAG) != 0) {
        return;
    } else if (start.header.e_ident[EI_CLASS] == ELFCLASS32) {
        file->obstacle = OBSTACLE_32_BIT;
    } else if (start.header.e_machine != OWN_ELF_MACHINE) {
        file->obstacle = OBSTACLE_OTHER_CPU;
    } else {
        file->obstacle = linkage_obstacle(fd, &start.header, file->interpreter);
    }
}

struct program_file program_file_read(int folder, const char *path)
{
    struct program_file file = {0};
    struct stat status = {0};
    /* To open anything else could have an effect. */
    if (CALL(SYS_newfstatat, folder, path, &status, AT_EMPTY_PATH) != 0 || !S_ISREG(status.st_mode))
        return file;
    int fd =
        *path ? (int)CALL(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0) : folder;
    read_contents(fd, &file);
    if (file.obstacle == OBSTACLE_STATIC && strstr(path, "/valgrind/") && strstr(path, "-linux"))
        file.obstacle = OBSTACLE_VALGRIND;
    if (!file.is_script && !obstacle_bars_library(file.obstacle))
        file.obstacle = privilege_obstacle(fd, &status) ?: file.obstacle;
    if (*path && fd >= 0)
        CALL(SYS_close, fd, 0, 0, 0);
    return file;
}

enum obstacle program_obstacle(int folder, const char *path)
{
    struct program_file file = program_file_read(folder, path);
    for (int depth = 0; file.is_script && depth < SCRIPT_DEPTH_MAX; depth++) {
        const struct program_file script = file;
        file = program_file_read(AT_FDCWD, script.interpreter);
    }
    return file.obstacle;
}
