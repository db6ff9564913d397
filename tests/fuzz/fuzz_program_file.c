/* The input is a program that is about to be started. */
#include "format/program_file.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("program", 0);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    const struct program_file file = program_file_read(fd, "");
    if (file.obstacle >= OBSTACLES || !memchr(file.interpreter, 0, sizeof file.interpreter) ||
        !memchr(file.argument, 0, sizeof file.argument))
        abort();
    close(fd);
    return 0;
}
