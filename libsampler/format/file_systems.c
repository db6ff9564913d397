#include "format/file_systems.h"

#include <linux/magic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

static const struct {
    uint32_t magic;
    unsigned traits;
} kinds[] = {
    {NFS_SUPER_MAGIC, FS_NETWORK},
    {0xff534d42 /* CIFS */, FS_NETWORK},
    {0xfe534d42 /* SMB2 */, FS_NETWORK},
    {0x00c36400 /* Ceph */, FS_NETWORK},
    {AFS_SUPER_MAGIC, FS_NETWORK},
    {AFS_FS_MAGIC, FS_NETWORK},
    {V9FS_MAGIC, FS_NETWORK},
    {0x65735546 /* FUSE */, FS_NETWORK},
    {0x0bd00bd0 /* Lustre */, FS_NETWORK},
    {0x47504653 /* GPFS */, FS_NETWORK},
    {0x19830326 /* BeeGFS */, FS_NETWORK},
    {0xaad7aaea /* PanFS */, FS_NETWORK},
    {0x20030528 /* OrangeFS */, FS_NETWORK},
    {0x786f4256 /* VirtualBox */, FS_NETWORK},
    {BTRFS_SUPER_MAGIC, FS_COPY_ON_WRITE | FS_CLONES},
    {0x2fc12fc1 /* ZFS */, FS_COPY_ON_WRITE | FS_CLONES},
    {0xca451a4e /* bcachefs */, FS_COPY_ON_WRITE | FS_CLONES},
    {NILFS_SUPER_MAGIC, FS_COPY_ON_WRITE},
    {XFS_SUPER_MAGIC, FS_CLONES},
    {OVERLAYFS_SUPER_MAGIC, FS_STACKED | FS_CLONES},
    {TMPFS_MAGIC, FS_IN_MEMORY},
    {RAMFS_MAGIC, FS_IN_MEMORY},
};

unsigned file_system_traits(int fd)
{
    struct statfs volume;
    if (fstatfs(fd, &volume) != 0)
        return 0;
    unsigned traits = volume.f_flags & ST_NOATIME ? FS_NO_ACCESS_TIMES : 0;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if ((uint32_t)volume.f_type == kinds[i].magic)
            traits |= kinds[i].traits;
    return traits;
}
