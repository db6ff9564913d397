#include "api/sampler/errors.h"

#include "sprof.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LARGEST_STRUCT = 4096 };

/* A key and not __thread, because a library from dlopen has little static TLS to draw on. */
static pthread_key_t message_key;
static bool has_message_key;

static void create_message_key(void)
{
    has_message_key = pthread_key_create(&message_key, free) == 0;
}

static bool messages_work(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_message_key);
    return has_message_key;
}

const char *sprof_error(void)
{
    const char *message = messages_work() ? pthread_getspecific(message_key) : NULL;
    return message ? message : "";
}

int api_fail(int error, const char *format, ...)
{
    if (!messages_work())
        return -error;
    char *message, *earlier = pthread_getspecific(message_key);
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);
    free(pthread_setspecific(message_key, message) == 0 ? earlier : message);
    return -error;
}

int api_result(int result, const struct error_text *error_text)
{
    return result < 0 ? api_fail(-result, "%s", error_text->text) : 0;
}

int api_check_result(const void *theirs, struct api_sizes sizes)
{
    if (!theirs)
        return api_fail(EINVAL, "the struct for the result is NULL");
    size_t size = *(const size_t *)theirs;
    if (size < sizes.first || size > LARGEST_STRUCT)
        return api_fail(EINVAL, "the struct's size is %zu; set it to the struct's sizeof", size);
    return 0;
}

void api_give_result(void *theirs, const void *ours, size_t our_size)
{
    size_t size = *(const size_t *)theirs;
    memset(theirs, 0, size);
    memcpy(theirs, ours, MIN(size, our_size));
    *(size_t *)theirs = size;
}

int api_take_options(void *ours, struct api_sizes sizes, const void *theirs)
{
    memset(ours, 0, sizes.now);
    if (!theirs)
        return 0;
    size_t size = *(const size_t *)theirs;
    int result = size ? api_check_result(theirs, sizes) : 0;
    if (result < 0)
        return result;
    for (size_t i = sizes.now; i < size; i++)
        if (((const char *)theirs)[i])
            return api_fail(E2BIG, "an option is set that libsampler " SPROF_VERSION_TEXT
                                   " does not know; upgrade the library");
    memcpy(ours, theirs, size ? MIN(size, sizes.now) : sizes.first);
    return 0;
}
