#include "format/output_path.h"

#include "format/descriptor.h"
#include "format/live_folder.h"
#include "format/liveness.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SUFFIX_ROOM = 32, MAX_SYMBOLIC_LINKS = 40 };

int launcher_rank(void)
{
    /* MPI first: under Slurm, mpirun's processes share their daemon's SLURM_PROCID. */
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "MV2_COMM_WORLD_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *text = getenv(variables[i]);
        char *end;
        long rank = text ? strtol(text, &end, 10) : -1;
        if (rank >= 0 && rank <= INT_MAX && end != text && !*end)
            return (int)rank;
    }
    return -1;
}

static bool expand_placeholder(char letter, int pid, char *text, size_t size)
{
    time_t now = (time_t)(read_clock(CLOCK_REALTIME) / NS_PER_SECOND);
    struct tm utc;
    switch (letter) {
    case '%':
        return snprintf(text, size, "%%");
    case 'p':
        return snprintf(text, size, "%d", pid);
    case 'h':
        return gethostname(text, size) == 0;
    case 'r':
        return snprintf(text, size, "%d", launcher_rank() < 0 ? 0 : launcher_rank());
    case 't':
        return strftime(text, size, "%Y%m%d-%H%M%S", gmtime_r(&now, &utc));
    default:
        return false;
    }
}

static bool append(char path[PATH_MAX], const char *text)
{
    size_t length = strlen(path);
    return length + snprintf(path + length, PATH_MAX - length, "%s", text) < PATH_MAX - SUFFIX_ROOM;
}

static char *file_name_in(char *path)
{
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* In a folder such as /tmp, anyone can put something at a name that we are known to write to. */
static bool is_planted(char path[PATH_MAX], const struct stat *entry)
{
    char *name = file_name_in(path), first = *name;
    struct stat folder;
    *name = '\0';
    bool found = stat(*path ? path : ".", &folder) == 0;
    *name = first;
    return entry->st_uid != geteuid() &&
           (!found || ((folder.st_mode & S_ISVTX) && entry->st_uid != folder.st_uid));
}

/* The kernel's links for descriptors, such as /proc/self/fd/1, need not hold a path. */
static bool leads_to_pipe(const char *link, const char *target)
{
    return !strchr(target, '/') && strstr(target, ":[") && strstr(link, "/fd/");
}

static bool too_long(struct error_text *error_text)
{
    errno = ENAMETOOLONG;
    return set_error_text(error_text, "the output's path is too long; choose a shorter one");
}

bool output_follow_links(char path[PATH_MAX], bool *is_special, struct error_text *error_text)
{
    struct stat status;
    *is_special = false;
    for (int links = 0; lstat(path, &status) == 0 && !S_ISREG(status.st_mode); links++) {
        errno = EACCES;
        if (is_planted(path, &status))
            return set_error_text(error_text,
                                  "%s was put in a shared folder by another user, and will not be "
                                  "written through; choose another output",
                                  path);
        char target[PATH_MAX] = "";
        *is_special = links == MAX_SYMBOLIC_LINKS ||
                      readlink(path, target, sizeof target - 1) < 0 || leads_to_pipe(path, target);
        if (*is_special)
            break;
        *(target[0] == '/' ? path : file_name_in(path)) = '\0';
        if (!append(path, target))
            return too_long(error_text);
    }
    return true;
}

bool output_path_expand(const char *pattern, int pid, char path[PATH_MAX],
                        struct error_text *error_text)
{
    pattern = pattern ? pattern : DEFAULT_OUTPUT;
    path[0] = '\0';
    if (pattern[0] != '/' && !getcwd(path, PATH_MAX))
        return set_error_text(error_text,
                              "cannot find the working folder: %m; give an absolute output");
    bool fits = strlen(path) <= 1 || append(path, "/");
    for (const char *c = pattern; fits && *c; c++) {
        char text[HOST_NAME_MAX + 1] = {*c};
        if (*c == '%' && !expand_placeholder(*++c, pid, text, sizeof text)) {
            errno = EINVAL;
            return set_error_text(
                error_text,
                "the output '%s' has an unknown placeholder; use %%p, %%h, %%r, %%t, "
                "or %%%% for a percent sign",
                pattern);
        }
        fits = append(path, text);
    }
    bool is_special;
    return fits ? output_follow_links(path, &is_special, error_text) : too_long(error_text);
}

int output_open_draft(const char *path, char draft[PATH_MAX], struct error_text *error_text)
{
    snprintf(draft, PATH_MAX, "%s", path);
    *file_name_in(draft) = '\0';
    errno = ENAMETOOLONG;
    int fd = append(draft, ".sprof-XXXXXX") ? mkostemp(draft, O_CLOEXEC) : -1;
    if (fd < 0)
        set_error_text(error_text, "cannot write %s: %m; choose another output", path);
    return fd;
}

bool is_file_at(const char *path, int fd)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

enum occupant { VACANT, PROFILE, LIVE_PROFILE, FOREIGN };

/* With FOREIGN, errno is EEXIST, or else why the file could not be looked at. */
static enum occupant occupant_of(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return VACANT;
    errno = EEXIST;
    if (!S_ISREG(status.st_mode))
        return FOREIGN;
    if (status.st_size == 0) /* as mktemp leaves it */
        return VACANT;
    AUTO_CLOSE int fd = stub_follow(stub_open(path, O_NONBLOCK));
    if (fd < 0)
        return FOREIGN;
    struct file_prefix prefix;
    enum occupant occupant = FOREIGN;
    if (pread(fd, &prefix, sizeof prefix, 0) == sizeof prefix && has_format_magic(&prefix))
        occupant = recording_is_live(fd) ? LIVE_PROFILE : PROFILE;
    errno = EEXIST;
    return occupant;
}

static bool refuse_foreign(const char *path, struct error_text *error_text)
{
    if (errno != EEXIST)
        return set_error_text(
            error_text, "cannot read %s: %m; it will not be replaced, so choose another output",
            path);
    return set_error_text(
        error_text,
        "%s is not a profile that sprof can read, and will not be replaced; move it, "
        "or choose another output",
        path);
}

bool output_check(const char *path, struct error_text *error_text)
{
    char other[PATH_MAX + SUFFIX_ROOM];
    int fd = output_open_draft(path, other, error_text);
    if (fd < 0)
        return false;
    close(fd);
    unlink(other);
    snprintf(other, sizeof other, "%s.old", path);
    enum occupant occupant = occupant_of(path);
    if (occupant == PROFILE && occupant_of(other) == FOREIGN)
        return refuse_foreign(other, error_text);
    return occupant != FOREIGN || refuse_foreign(path, error_text);
}

static bool make_way(char path[PATH_MAX], struct error_text *error_text)
{
    enum occupant occupant = occupant_of(path);
    if (occupant == FOREIGN)
        return refuse_foreign(path, error_text);
    if (occupant == LIVE_PROFILE) {
        size_t length = strlen(path);
        unsigned number = getpid();
        do
            snprintf(path + length, PATH_MAX - length, ".%u", number++);
        while (occupant_of(path) != VACANT);
    } else if (occupant == PROFILE) {
        char old[PATH_MAX + SUFFIX_ROOM];
        snprintf(old, sizeof old, "%s.old", path);
        if (occupant_of(old) == FOREIGN)
            return refuse_foreign(old, error_text);
        if (rename(path, old) != 0)
            return set_error_text(error_text, "cannot move the earlier profile to %s: %m", old);
    }
    return true;
}

/* Runs that start together take turns. The wait is bounded, because the lock may be a stranger's,
 * such as that of `flock . make`. */
static int lock_folder_of(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    *file_name_in(folder) = '\0';
    int fd = open(*folder ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = 0; tries < 500 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         tries++)
        usleep(1000);
    return fd;
}

bool output_publish(const char *draft, char path[PATH_MAX], struct error_text *error_text)
{
    int folder = lock_folder_of(path);
    bool published =
        make_way(path, error_text) &&
        (rename(draft, path) == 0 ||
         set_error_text(error_text, "cannot write %s: %m; choose another output", path));
    int error = errno;
    if (!published)
        unlink(draft);
    if (folder >= 0)
        close(folder);
    errno = error;
    return published;
}
