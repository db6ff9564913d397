#include "capture/api/reader.h"

#include "capture/api/errors.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;
static const struct reader_ops *loaded;

static void lock(void)
{
    pthread_mutex_lock(&reading);
}

static void unlock(void)
{
    pthread_mutex_unlock(&reading);
}

static void guard_forks(void)
{
    pthread_atfork(lock, unlock, unlock);
}

/* The loader knows this library's folder, even if it came by a relative path before a chdir.
 * "$ORIGIN" would not do: under a sanitizer, that is the folder of whatever wraps dlopen. */
static void *open_beside_self(void)
{
    Dl_info symbol;
    void *self;
    char folder[PATH_MAX] = "", path[PATH_MAX + 32];
    if (dladdr1(&loaded, &symbol, &self, RTLD_DL_LINKMAP))
        dlinfo(self, RTLD_DI_ORIGIN, folder);
    snprintf(path, sizeof path, "%s/libsampler-reader.so", folder);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static const struct reader_ops *load(void)
{
    void *library = open_beside_self();
    const struct reader_ops *ops = library ? dlsym(library, READER_OPS_SYMBOL) : NULL;
    if (!ops) {
        api_fail(ELIBACC, "%s; install libsampler-reader.so beside libsampler.so", dlerror());
        return NULL;
    }
    if (strcmp(ops->version, SPROF_VERSION_TEXT) != 0) {
        api_fail(ELIBACC,
                 "libsampler-reader.so is of release %s, and libsampler.so of %s; "
                 "install both from one release",
                 ops->version, SPROF_VERSION_TEXT);
        return NULL;
    }
    return ops;
}

struct reader reader_acquire(void)
{
    struct reader reader;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &reader.cancel_state);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    lock();
    if (!loaded)
        loaded = load();
    reader.ops = loaded;
    return reader;
}

void reader_release(const struct reader *reader)
{
    unlock();
    pthread_setcancelstate(reader->cancel_state, NULL);
}
