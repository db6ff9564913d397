/* An ELF file of a process that the perf engine has attached to. */
#include "perf/image.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int fd = memfd_create("image", 0);
    g_assert(write(fd, bytes, size) == (ssize_t)size);
    struct image *image = image_of_file(fd);
    if (!image)
        return 0;
    uint64_t bias;
    image_find_bias(image, 1 << 20, size, 0, &bias);
    const uint64_t addresses[] = {image->start, image->unwind_index, image->end - 8,
                                  image->end - 4};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        const void *word = image_read(image, addresses[i], 8);
        g_free(word ? g_memdup2(word, 8) : NULL);
    }
    image_destroy(image);
    return 0;
}
