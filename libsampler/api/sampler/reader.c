#include "api/sampler/reader.h"

#include "api/sampler/errors.h"
#include "capture/heap/heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct reader_ops *loaded;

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
    struct held_lock lock = api_lock(LOCK_READER);
    heap_set_in_reader(true);
    if (!loaded)
        loaded = load();
    return (struct reader){loaded, lock};
}

void reader_release(const struct reader *reader)
{
    heap_set_in_reader(false);
    api_unlock(&reader->lock);
}
