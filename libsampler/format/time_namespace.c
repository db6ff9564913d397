#include "format/time_namespace.h"

#include "format/nanoseconds.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define CLOCK_NAME "monotonic"

bool read_time_offset(int64_t *offset_ns)
{
    char text[128] = "", *rest;
    long fd = raw_syscall(SYS_openat, AT_FDCWD, (long)"/proc/self/timens_offsets",
                          O_RDONLY | O_CLOEXEC, 0, 0, 0);
    if (fd < 0)
        return false;
    raw_syscall(SYS_read, fd, (long)text, sizeof text - 1, 0, 0, 0);
    raw_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
    const char *line = strstr(text, CLOCK_NAME);
    if (!line)
        return false;
    int64_t seconds = strtoll(line + strlen(CLOCK_NAME), &rest, 10);
    *offset_ns = seconds * (int64_t)NS_PER_SECOND + strtoll(rest, NULL, 10);
    return true;
}
