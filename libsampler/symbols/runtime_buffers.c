/* An allocation is judged by its innermost frames, up to the first that is not a runtime's. It
 * stays a leak unless one of those keeps memory for good: strdup and fopen hand theirs over. */
#include "symbols/runtime_buffers.h"

#include <string.h>

/* The starts of file names. */
static const char *const keeping_modules[] = {"ld-linux",    "libgomp.so", "libomp.so", "libiomp",
                                              "libquadmath", "libnss_",    NULL};
static const char *const runtime_modules[] = {
    "libc.so",     "libstdc++.so", "libc++.so",   "libc++abi.so", "libgcc_s.so",
    "libgfortran", "libjemalloc",  "libtcmalloc", "libmimalloc",  "libasan",
    "liblsan",     "libtsan",      NULL};

/* The starts of the names of runtime code that is compiled into the program. */
static const char *const runtime_functions[] = {
    "std::", "<std::", "alloc::", "<alloc::", "core::", "<core::", "<&", "__rust", "__rdl_", NULL};

/* Parts of names. */
/* clang-format off */
static const char *const keeping_functions[] = {
    /* libc */
    "doallocate", "doallocbuf", "setlocale", "tzset", "tz_convert", "localtime", "gmtime", "mktime",
    "pthread_create", "pthread_setspecific", "atexit", "on_exit", "register_atfork", "getpw",
    "getgr", "gethostby", "__nss", "__resolv", "setenv", "putenv", "add_to_environ", "gettext", "textdomain", "gconv",
    "strerror", "strsignal", "dlerror", "dlopen", "dlsym",
    /* C++ */
    "ios_base::sync_with_stdio", "ios_base::Init",
    /* Fortran */
    "_gfortran_st_", "_gfortran_transfer_", "_gfortran_random", "_gfortran_arandom", "register_printf",
    /* Rust */
    "std::io::stdio::", "std::rt::init", "::stack_overflow::", "std::thread::current", NULL};
/* clang-format on */

enum verdict { UNJUDGED, OF_PROGRAM, OF_RUNTIME };

static bool starts_with_one(const char *text, const char *const *starts)
{
    for (; text && *starts; starts++)
        if (g_str_has_prefix(text, *starts))
            return true;
    return false;
}

static bool keeps_memory(const char *function)
{
    for (const char *const *part = keeping_functions; function && *part; part++)
        if (strstr(function, *part))
            return true;
    return false;
}

/* UNJUDGED leaves it to the caller. */
static enum verdict judge_location(const struct profile *profile,
                                   const struct profile_location *location)
{
    const char *path = PROFILE_AT(profile, module, location->module)->path;
    const char *slash = path ? strrchr(path, '/') : NULL, *name = slash ? slash + 1 : path;
    bool in_runtime = starts_with_one(name, runtime_modules);
    for (uint32_t i = location->frame_count; i-- > 0;) {
        const char *function = PROFILE_AT(profile, frame, location->first_frame + i)->function;
        if (starts_with_one(name, keeping_modules))
            return function && strstr(function, "omp_") && strstr(function, "alloc") &&
                           !strstr(function, "gomp_") && !strstr(function, "kmp_")
                       ? OF_PROGRAM
                       : OF_RUNTIME;
        if (!in_runtime && !starts_with_one(function, runtime_functions))
            return OF_PROGRAM;
        if (keeps_memory(function))
            return OF_RUNTIME;
    }
    return location->frame_count ? UNJUDGED : OF_PROGRAM;
}

void profile_drop_runtime_buffers(struct profile *profile)
{
    if (!(profile_measures(profile) & MEASURE_BIT(MEASURE_LEAKED)))
        return;
    g_autofree uint8_t *of_location = g_new(uint8_t, PROFILE_COUNT(profile, location));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++)
        of_location[i] = judge_location(profile, PROFILE_AT(profile, location, i));
    g_autofree uint8_t *of_node = g_new(uint8_t, PROFILE_COUNT(profile, node));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, node); i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        of_node[i] = of_location[node->location]
                         ?: node->parent == NO_INDEX ? OF_PROGRAM
                                                     : of_node[node->parent];
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (trace->measure == MEASURE_LEAKED && of_node[trace->node] == OF_RUNTIME)
            profile_trace_empty(trace);
    }
}
