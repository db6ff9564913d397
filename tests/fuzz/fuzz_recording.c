/* Raw recordings, in both of the generations that can be read. */
#include "tests/fuzz/viewing.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct file_prefix prefix = {0};
    memcpy(&prefix, bytes, MIN(size, sizeof prefix));
    if (prefix.kind == FILE_FINISHED)
        return 0;
    load_and_view(bytes, size, &(struct load_options){.timeline = true});
    load_and_view(bytes, size, &(struct load_options){.previous_generation = true});
    return 0;
}
