#include "profile/input.h"

#include <errno.h>
#include <sys/mman.h>

enum { RESIDENT_LIMIT = 16 << 20 };

void input_touch(struct input *input, size_t size)
{
    input->touched += size;
    if (input->touched < RESIDENT_LIMIT || !input->is_mapping)
        return;
    input->touched = 0;
    madvise((void *)input->file.data, input->file.size, MADV_DONTNEED);
}

bool input_damaged(struct input *input, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(input->error, PROFILE_ERROR, EBADMSG,
                "%s is damaged: %s; copy it again from where it came, or record it again",
                input->name, cause);
    return false;
}

bool input_too_large(struct input *input, const char *what)
{
    g_set_error(input->error, PROFILE_ERROR, EFBIG,
                "%s is past sprof's limit on %s; record less, or merge fewer profiles", input->name,
                what);
    return false;
}

bool input_has_nothing_whole(struct input *input)
{
    g_set_error(input->error, PROFILE_ERROR, EBADMSG,
                "%s is cut short after %zu bytes, and nothing in it is whole; copy it again from "
                "where it came, or record it again",
                input->name, input->file.size);
    return false;
}

bool input_out_of_memory(struct input *input)
{
    g_set_error(
        input->error, PROFILE_ERROR, ENOMEM,
        "not enough memory to read %s; raise the limit (ulimit -v), or use a larger machine",
        input->name);
    return false;
}

bool input_can_afford(struct input *input, size_t size)
{
    g_autofree void *trial = g_try_malloc(size + 1);
    return trial || input_out_of_memory(input);
}
