/* What sets some file systems apart, for a file that is mapped shared. Uses libc alone. */
#pragma once

enum file_system_trait {
    FS_NETWORK = 1 << 0,       /* a shared mapping is slow or refused, and a fault can be SIGBUS */
    FS_COPY_ON_WRITE = 1 << 1, /* when it is full, even a page written before can raise SIGBUS */
    FS_CLONES = 1 << 2,        /* cp need not read a file to copy it */
    FS_STACKED = 1 << 3,       /* a mapping is of the file below, and so keeps no lock */
    FS_IN_MEMORY = 1 << 4,     /* a store through a mapping may not set the time of change */
    FS_NO_ACCESS_TIMES = 1 << 5,
};

/* Those of the file system that holds the file at `fd`. */
unsigned file_system_traits(int fd);
