#include "view/ownership.h"

#include "symbols/lookup/system_paths.h"
#include "view/names/names.h"
#include "view/names/paths.h"
#include "view/names/word_lists.h"

#include <fnmatch.h>
#include <string.h>

/* A glob may match the whole path, or start at any folder in it; a folder takes its contents. */
static bool glob_matches(const char *glob, const char *path)
{
    for (const char *from = path; from; from = strchr(from + 1, '/'))
        if (fnmatch(glob, from, FNM_LEADING_DIR) == 0 ||
            (*from == '/' && fnmatch(glob, from + 1, FNM_LEADING_DIR) == 0))
            return true;
    return false;
}

/* A later option overrides an earlier one. */
static const struct path_rule *rule_for(const struct view_options *options, const char *path)
{
    for (unsigned i = options && path && *path ? options->path_rules->len : 0; i-- > 0;) {
        const struct path_rule *rule = options->path_rules->pdata[i];
        if (glob_matches(rule->glob, path))
            return rule;
    }
    return NULL;
}

/* libm.so.6, libm-2.31.so and a wheel's libgomp-a34b3233.so.1 all count, but not libmine.so. */
static bool is_one_of(const struct profile_module *module, const char *const *stems)
{
    if (module->kind != MODULE_FILE || !module->path)
        return false;
    const char *name = path_basename(module->path);
    for (; *stems; stems++) {
        if (!g_str_has_prefix(name, *stems))
            continue;
        const char *rest = name + strlen(*stems);
        if (*rest == '-')
            rest += strspn(rest + 1, "0123456789abcdef.");
        if (g_str_has_prefix(rest, ".so"))
            return true;
    }
    return false;
}

bool is_openmp_runtime(const struct profile_module *module)
{
    static const char *const stems[] = {"libgomp", "libomp", "libiomp5", NULL};
    return is_one_of(module, stems);
}

bool is_libc(const struct profile_module *module)
{
    static const char *const stems[] = {"libc",  "libm",  "libmvec", "libpthread",
                                        "libdl", "librt", NULL};
    return module->kind == MODULE_VDSO || is_one_of(module, stems);
}

bool is_sprof(const struct profile_module *module)
{
    return module->kind == MODULE_FILE && module->path && is_sampler_path(module->path);
}

static bool is_runtime(const struct profile_module *module)
{
    static const char *const stems[] = {
        "ld-linux-x86-64", "ld-linux-aarch64", "ld",          "libstdc++",   "libc++", "libc++abi",
        "libgcc_s",        "libatomic",        "libgfortran", "libquadmath", "libstd", "libasan",
        "libtsan",         "libubsan",         "libunwind",   NULL};
    return module->kind == MODULE_KERNEL || is_libc(module) || is_openmp_runtime(module) ||
           is_sprof(module) || is_one_of(module, stems);
}

static bool in_system_folder(const char *path)
{
    static const char *const roots[] = {
        "/lib/",         "/lib64/",         "/usr/lib/",         "/usr/lib64/",
        "/usr/libexec/", "/usr/local/lib/", "/usr/local/lib64/", "/usr/local/cuda",
        "/opt/intel/",   "/opt/rocm",       "/opt/nvidia/",      "/nix/store/",
        "/gnu/store/",   "/snap/",          "/cvmfs/",           NULL};
    static const char *const folders[] = {"/site-packages/", "/dist-packages/",   "/node_modules/",
                                          "/conda/",         "/.conda/",          "/miniconda",
                                          "/anaconda",       "/miniforge",        "/mambaforge",
                                          "/micromamba/",    "/.pixi/",           "/.conan",
                                          "/vcpkg/",         "/vcpkg_installed/", "/opt/spack/",
                                          "/.rustup/",       "/.linuxbrew/",      NULL};
    return starts_with_any(path, roots) || contains_any(path, folders);
}

bool is_packaged(const struct profile_module *module)
{
    static const char *const roots[] = {"/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/",
                                        "/sbin/",    "/lib",       NULL};
    return module->path && starts_with_any(module->path, roots);
}

struct ownership ownership_of_module(const struct view_options *options,
                                     const struct profile_module *module)
{
    const struct path_rule *rule = rule_for(options, module->path);
    if (rule)
        return (struct ownership){.user = rule->mine, .rule = OWNED_BY_OPTION};
    if (module->is_executable)
        return (struct ownership){.user = true, .rule = OWNED_BY_PROGRAM};
    if (is_runtime(module))
        return (struct ownership){.user = false, .rule = OWNED_BY_RUNTIME};
    if (module->kind == MODULE_FILE && module->path && in_system_folder(module->path))
        return (struct ownership){.user = false, .rule = OWNED_BY_SYSTEM_FOLDER};
    return (struct ownership){.user = true, .rule = OWNED_BY_MODULE};
}

static bool is_toolchain_source(const char *path)
{
    static const char *const roots[] = {
        "/usr/include/", "/usr/local/include/", "/usr/lib/",      "/usr/lib64/",    "/rustc/",
        "/rust/deps/",   "/usr/src/rustc-",     "/usr/local/go/", "/usr/share/go-", NULL};
    static const char *const folders[] = {"/include/c++/", "/sysroot/usr/include/",
                                          "/lib/gcc/",     "/lib/clang/",
                                          "/rustlib/src/", "/libstdc++-v3/",
                                          "/libgcc/",      "/libgfortran/",
                                          "/libgomp/",     NULL};
    /* The zone macros inline a few lines of our own header, wherever it was put. */
    return starts_with_any(path, roots) || contains_any(path, folders) ||
           g_str_has_suffix(path, "/sprof.h") || g_str_has_suffix(path, "<autogenerated>");
}

/* What follows the folders that two paths share. */
static const char *below_shared_folders(const char *path, const char *other)
{
    const char *below = path;
    for (; *path && *path == *other; path++, other++)
        if (*path == '/')
            below = path + 1;
    return below;
}

static bool is_dependency_source(const char *path, const char *in_project)
{
    static const char *const caches[] = {
        "/.cargo/registry/", "/cargo/registry/", "/.cargo/git/", "/cargo/git/",       "/pkg/mod/",
        "/.conan/",          "/.conan2/",        "/vcpkg/",      "/vcpkg_installed/", NULL};
    static const char *const vendored[] = {
        "/_deps/",    "/third_party/", "/third-party/", "/thirdparty/",  "/3rdparty/", "/vendor/",
        "/external/", "/extern/",      "/deps/",        "/subprojects/", NULL};
    g_autofree char *whole = g_strconcat("/", path, NULL);
    /* A project may itself lie in a folder with one of those names. */
    g_autofree char *below = g_strconcat("/", below_shared_folders(path, in_project ?: ""), NULL);
    return contains_any(whole, caches) || contains_any(below, vendored);
}

/* Go's root can be anywhere, or trimmed off, so its packages are known by their first element. */
static bool is_go_standard(const char *function, const char *file)
{
    static const char *const packages[] = {
        "archive",  "bufio",    "bytes",   "cmp",     "compress", "container", "context", "crypto",
        "database", "encoding", "errors",  "flag",    "fmt",      "hash",      "html",    "image",
        "internal", "io",       "iter",    "log",     "maps",     "math",      "mime",    "net",
        "os",       "path",     "reflect", "regexp",  "runtime",  "slices",    "sort",    "strconv",
        "strings",  "sync",     "syscall", "testing", "text",     "time",      "unicode", NULL};
    if (file && strstr(file, "/src/runtime/") && g_str_has_suffix(file, ".s"))
        return true;
    size_t length = strcspn(function, "./");
    if (!function[length] ||
        (!g_ascii_isalpha(function[length + 1]) && function[length + 1] != '('))
        return false;
    if (file && !g_str_has_suffix(file, ".go") && !g_str_has_suffix(file, ".s"))
        return false;
    g_autofree char *package = g_strndup(function, length);
    g_autofree char *whole = name_without_clone(function);
    return whole[length] && g_strv_contains(packages, package);
}

static bool has_library_namespace(const char *function)
{
    static const char *const namespaces[] = {
        "std::",           "core::",     "alloc::", "hashbrown::", "boost::",
        "absl::",          "fmt::",      "Eigen::", "tbb::",       "__",
        "_Unwind_",        "_gfortran_", "GOMP_",   "gomp_",       "operator new",
        "operator delete", NULL};
    /* Rust's <Type as Trait>::method is the user's if either is; a bare type is built in. */
    if (*function == '<') {
        const char *type = function + strspn(function, "<&[(*");
        const char *trait = strstr(function, " as ");
        type += g_str_has_prefix(type, "mut ") ? strlen("mut ") : 0;
        bool built_in = type[strcspn(type, ":<> ")] != ':';
        return (built_in || starts_with_any(type, namespaces)) &&
               (!trait || starts_with_any(trait + strlen(" as "), namespaces));
    }
    if (strstr(function, "::<impl "))
        return starts_with_any(function, namespaces);
    g_autofree char *name = name_shorten(function);
    return starts_with_any(name, namespaces);
}

bool is_start_up_code(const char *function)
{
    static const char *const names[] = {"_start",         "_init",
                                        "_fini",          "frame_dummy",
                                        "clone",          "clone3",
                                        "start_thread",   "thread_start",
                                        "_dl_start_user", "execute_native_thread_routine",
                                        "runtime.goexit", NULL};
    return g_strv_contains(names, function) || g_str_has_prefix(function, "__libc_start_");
}

static bool is_linked_in_runtime(const struct profile_frame *frame)
{
    return frame->is_stub || (frame->file && g_str_has_suffix(frame->file, "/sprof.h")) ||
           (frame->function &&
            (strcmp(frame->function, "_start") == 0 || strcmp(frame->function, "_start_c") == 0 ||
             (!frame->file && is_start_up_code(frame->function))));
}

struct ownership ownership_of_frame(const struct view_options *options, struct ownership of_module,
                                    const struct profile_frame *frame)
{
    const char *file = frame->file, *function = frame->function;
    const struct path_rule *rule = rule_for(options, file);
    if (rule)
        return (struct ownership){.user = rule->mine, .rule = OWNED_BY_OPTION};
    if (!of_module.user)
        return of_module;
    if (is_linked_in_runtime(frame))
        return (struct ownership){.user = false, .rule = OWNED_BY_RUNTIME};
    /* Claiming a module does not claim the standard library that was compiled into it. */
    if (file && (is_toolchain_source(file) || (function && is_go_standard(function, file))))
        return (struct ownership){.user = false, .rule = OWNED_BY_LIBRARY_SOURCE};
    if (of_module.rule == OWNED_BY_OPTION)
        return of_module;
    if (file && is_dependency_source(file, of_module.in_project))
        return (struct ownership){.user = false, .rule = OWNED_BY_LIBRARY_SOURCE};
    if (file)
        return (struct ownership){.user = true, .rule = OWNED_BY_SOURCE};
    if (!function)
        return of_module;
    return (struct ownership){.user = !has_library_namespace(function) &&
                                      !is_go_standard(function, NULL),
                              .rule = OWNED_BY_NAMESPACE};
}

const char *ownership_describe(struct ownership ownership)
{
    static const char *const library[] = {
        [OWNED_BY_OPTION] = "library: by --library-path",
        [OWNED_BY_RUNTIME] = "library: a runtime",
        [OWNED_BY_SYSTEM_FOLDER] = "library: in a system folder",
        [OWNED_BY_LIBRARY_SOURCE] = "library: by its source path",
        [OWNED_BY_NAMESPACE] = "library: by its namespace",
    };
    static const char *const users[] = {
        [OWNED_BY_OPTION] = "yours: by --mine-path",
        [OWNED_BY_SOURCE] = "yours: by its source path",
        [OWNED_BY_NAMESPACE] = "yours: by its namespace",
        [OWNED_BY_PROGRAM] = "yours: the main program",
        [OWNED_BY_MODULE] = "yours: outside the system folders",
    };
    return ownership.user ? users[ownership.rule] : library[ownership.rule];
}
