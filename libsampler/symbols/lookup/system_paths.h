#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Whether a path lies where the system's packages put their files. */
static inline bool is_system_path(const char *path)
{
    return g_str_has_prefix(path, "/usr/include/") || g_str_has_prefix(path, "/usr/lib") ||
           g_str_has_prefix(path, "/usr/bin/") || g_str_has_prefix(path, "/lib");
}

static inline bool is_sampler_path(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return g_str_has_prefix(name, "libsampler.so") ||
           g_str_has_prefix(name, "libsampler-heap.so") ||
           g_str_has_prefix(name, "libsampler-reader.so");
}
