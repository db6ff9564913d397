/* Preloaded, this makes every folder named "nfs" seem to be on a network file system. */
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

int fstatfs(int fd, struct statfs *volume)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    int result = (int)syscall(SYS_fstatfs, fd, volume);
    if (readlink(link, path, sizeof path - 1) > 0 && strcmp(basename(path), "nfs") == 0)
        volume->f_type = NFS_SUPER_MAGIC;
    return result;
}
