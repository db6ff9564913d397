/* Preloaded, this makes every folder named "nfs" seem to be on a network file system. */
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

int statfs(const char *path, struct statfs *volume)
{
    int result = (int)syscall(SYS_statfs, path, volume);
    if (strcmp(basename(path), "nfs") == 0)
        volume->f_type = NFS_SUPER_MAGIC;
    return result;
}
