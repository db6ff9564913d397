/* An ELF object of another process, as the walker reads it: by its own addresses.
 *
 * The file is untrusted. It is copied page by page as it is needed, and never mapped, since its
 * owner could then end us with SIGBUS by cutting it short. */
#pragma once

#include "format/recording.h"

#include <elf.h>
#include <glib.h>

struct image {
    int fd;
    uint64_t header_address; /* if `fd` is of a process's memory; else 0 */
    GArray *segments;        /* of Elf64_Phdr: those that are loaded */
    uint64_t start, end;     /* whole pages */
    uint8_t *bytes, *has_page;
    uint64_t entry;
    uint64_t unwind_index; /* the address of .eh_frame_hdr, or 0 */
    GArray *own_index;     /* of int32_t; it stands in, at `end`, where the linker made none */
    struct debug_frame *debug_frame; /* or NULL */
    uint8_t build_id[BUILD_ID_MAX], build_id_size;
};

/* These take `fd`. They give NULL for what is no 64-bit ELF object. */
struct image *image_of_file(int fd);
struct image *image_in_memory(int fd, uint64_t header_address);

void image_destroy(struct image *image);

/* What to add to the image's addresses, given a mapping of its code. False if none is there. */
bool image_find_bias(const struct image *image, uint64_t start, uint64_t size, uint64_t offset,
                     uint64_t *bias);

/* NULL outside the image. The bytes last as long as it does. */
const void *image_read(struct image *image, uint64_t address, size_t size);
