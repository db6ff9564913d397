#include "report/symbol_advice.h"

#include "view/names/paths.h"
#include "view/runtimes.h"

static const char *const perf_map_advice[] = {
    [RUNTIME_OTHER] = "Generated code has no names: have its runtime write /tmp/perf-PID.map.",
    [RUNTIME_PYTHON] = "To see Python's functions, run Python 3.12 or later with -X perf.",
    [RUNTIME_NODE] = "To see JavaScript's functions, run node with --perf-basic-prof "
                     "--interpreted-frames-native-stack.",
    [RUNTIME_JAVA] = "To see Java's methods, run java with -XX:+PreserveFramePointer "
                     "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.",
};

static const struct {
    const char *for_lines, *for_symbols;
} build_advice[LANGUAGES] = {
    [LANGUAGE_OTHER] = {"compile it with -g", "do not strip it"},
    [LANGUAGE_RUST] = {"set debug = true in its Cargo profile (rustc -C debuginfo=2)",
                       "strip = false"},
    [LANGUAGE_GO] = {"build it without -ldflags=-w", "without -s"},
    [LANGUAGE_D] = {"compile it with -g (dub build -b release-debug)", "do not strip it"},
    [LANGUAGE_ADA] = {"compile it with -g (gprbuild -cargs -g)", "do not strip it"},
    [LANGUAGE_ZIG] = {"build it with -fno-strip", NULL},
    [LANGUAGE_OCAML] = {"compile it with ocamlopt -g", "do not strip it"},
    [LANGUAGE_HASKELL] = {"compile it with ghc -g (cabal's debug-info: 1)", "do not strip it"},
};

static bool has_perf_map(const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++)
        if (PROFILE_AT(profile, module, i)->symbols == SYMBOLS_PERF_MAP)
            return true;
    return false;
}

static enum runtime runtime_with_jit(const struct profile *profile)
{
    return profile_has_runtime(profile, RUNTIME_JAVA)   ? RUNTIME_JAVA
           : profile_has_runtime(profile, RUNTIME_NODE) ? RUNTIME_NODE
                                                        : RUNTIME_OTHER;
}

/* Rust is often linked with C or C++. Its own names have scopes and no parameters. */
static enum language language_of_frame(const struct profile_module *module,
                                       const struct profile_frame *frame)
{
    const char *name = frame ? frame->function : NULL;
    if (name && module->language == LANGUAGE_RUST &&
        (!strstr(name, "::") || g_str_has_suffix(name, ")") || g_str_has_suffix(name, ") const")))
        return LANGUAGE_OTHER;
    return module->language;
}

char *symbol_advice(const struct profile *profile, const struct profile_module *module,
                    const struct profile_frame *frame)
{
    if (module->kind == MODULE_ANONYMOUS && module->symbols != SYMBOLS_PERF_MAP)
        return g_strdup(perf_map_advice[runtime_with_jit(profile)]);
    if (module->kind != MODULE_FILE)
        return NULL;
    enum runtime runtime = runtime_of_module(module);
    if (runtime != RUNTIME_OTHER)
        return has_perf_map(profile) ? NULL : g_strdup(perf_map_advice[runtime]);
    const char *name = module->path ? path_basename(module->path) : "";
    if (is_packaged(module))
        return g_strdup_printf("%s was packaged without debug info (-g): install its -dbgsym "
                               "package, or set DEBUGINFOD_URLS.",
                               name);
    if (module->symbols == SYMBOLS_GO_TABLE)
        return g_strdup_printf(
            "The C code in %s has no line numbers: build it without -ldflags='-s -w'.", name);
    enum language language = language_of_frame(module, frame);
    bool is_stripped = module->symbols == SYMBOLS_NONE || (frame && !frame->function);
    const char *more = is_stripped ? build_advice[language].for_symbols : NULL;
    return g_strdup_printf("%s has no %s: %s%s%s.", name, is_stripped ? "symbols" : "line numbers",
                           build_advice[language].for_lines, more ? ", and " : "", more ?: "");
}
