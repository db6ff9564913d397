#include "view/runtimes.h"

#include "view/names/paths.h"
#include "view/names/word_lists.h"

static bool is_versioned(const char *name, const char *stem)
{
    return g_str_has_prefix(name, stem) && strchr("0123456789.", name[strlen(stem)]);
}

enum runtime runtime_of_module(const struct profile_module *module)
{
    static const char *const jdk[] = {"java",       "libjvm.so",    "libjli.so",
                                      "libjava.so", "libjimage.so", "libnio.so",
                                      "libnet.so",  "libzip.so",    NULL};
    if (module->kind != MODULE_FILE || !module->path)
        return RUNTIME_OTHER;
    const char *name = path_basename(module->path);
    if (is_versioned(name, "python") || is_versioned(name, "libpython") ||
        strstr(module->path, "/lib-dynload/"))
        return RUNTIME_PYTHON;
    if (is_versioned(name, "node") || is_versioned(name, "nodejs") || is_versioned(name, "libnode"))
        return RUNTIME_NODE;
    /* Those names are common, so only the JDK's layout proves them. */
    bool in_jdk =
        strstr(module->path, "jdk") || strstr(module->path, "jvm") || strstr(module->path, "java");
    return in_jdk && g_strv_contains(jdk, name) ? RUNTIME_JAVA : RUNTIME_OTHER;
}

bool profile_has_runtime(const struct profile *profile, enum runtime runtime)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++)
        if (runtime_of_module(PROFILE_AT(profile, module, i)) == runtime)
            return true;
    return false;
}

static void make_library(struct ownership *owner)
{
    if (owner->rule != OWNED_BY_OPTION)
        *owner = (struct ownership){.user = false, .rule = OWNED_BY_RUNTIME};
}

static uint32_t module_of_node(const struct profile *profile, uint32_t node)
{
    return PROFILE_AT(profile, location, PROFILE_AT(profile, node, node)->location)->module;
}

/* Any other runtime is what calls the named code. One with debug data is probably being worked on.
 */
static void find_callers_of_mapped_code(const struct profile *profile, struct ownership *owners)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, node); i++) {
        uint32_t parent = PROFILE_AT(profile, node, i)->parent;
        if (parent == NO_INDEX ||
            PROFILE_AT(profile, module, module_of_node(profile, i))->symbols != SYMBOLS_PERF_MAP)
            continue;
        const struct profile_module *caller =
            PROFILE_AT(profile, module, module_of_node(profile, parent));
        if (caller->kind == MODULE_FILE && caller->symbols != SYMBOLS_DWARF)
            make_library(&owners[module_of_node(profile, parent)]);
    }
}

struct ownership *ownership_of_modules(const struct view_options *options,
                                       const struct profile *profile)
{
    uint32_t count = PROFILE_COUNT(profile, module);
    struct ownership *owners = g_new(struct ownership, count);
    bool has_perf_map = false;
    for (uint32_t i = 0; i < count; i++) {
        owners[i] = ownership_of_module(options, PROFILE_AT(profile, module, i));
        has_perf_map |= PROFILE_AT(profile, module, i)->symbols == SYMBOLS_PERF_MAP;
    }
    if (!has_perf_map)
        return owners;
    for (uint32_t i = 0; i < count; i++)
        if (runtime_of_module(PROFILE_AT(profile, module, i)) != RUNTIME_OTHER)
            make_library(&owners[i]);
    find_callers_of_mapped_code(profile, owners);
    return owners;
}

/* "RESULT package.Class.method(PARAMETERS)". The interpreter and the stubs have no parameters. */
static bool is_jvms_code(const char *name)
{
    static const char *const packages[] = {"java.", "javax.", "jdk.", "sun.", "com.sun.", NULL};
    const char *parameters = strchr(name, '('), *method = parameters;
    if (!parameters)
        return true;
    while (method > name && method[-1] != ' ')
        method--;
    return !memchr(method, '.', parameters - method) || starts_with_any(method, packages);
}

bool is_runtimes_code(const struct profile_frame *frame, bool in_jvm)
{
    static const char *const kinds[] = {
        "Builtin:", "BytecodeHandler:", "Handler:", "Stub:", "RegExp", NULL};
    static const char *const roots[] = {"node:", "<frozen ", NULL};
    static const char *const folders[] = {"/node_modules/", "/lib/python3", "/site-packages/",
                                          "/dist-packages/", NULL};
    if (!frame->function)
        return true;
    if (frame->file)
        return starts_with_any(frame->file, roots) || contains_any(frame->file, folders);
    return starts_with_any(frame->function, kinds) || (in_jvm && is_jvms_code(frame->function));
}
