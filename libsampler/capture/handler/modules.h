/* Finds or adds the recording's module blocks, which all processes share. Signal-safe, and uses no
 * descriptor. Each function returns 0 if the recording is full. */
#pragma once

#include "format/recording.h"

#include <elf.h>
#include <stddef.h>

struct loaded_image {
    const char *name; /* as the loader has it: perhaps relative, or empty */
    uintptr_t bias;
    const Elf64_Phdr *first_segment; /* or NULL */
    const uint8_t *build_id;
    size_t build_id_size;
    bool is_executable, is_vdso;
    bool is_only_loaded; /* no stack is known to pass through it */
    bool is_ours;        /* its frames are left out, so its file is not worth keeping */
};

recording_ref module_of_image(const struct loaded_image *image);
recording_ref module_for_anonymous_code(void);
recording_ref module_for_gaps(void);
