/* Interpreters and JIT compilers. Where one writes a perf map, the code that it names is the
 * user's, and the runtime is a library. */
#pragma once

#include "view/ownership.h"

enum runtime { RUNTIME_OTHER, RUNTIME_PYTHON, RUNTIME_NODE, RUNTIME_JAVA };

/* The runtime that a module is part of, by its path. */
enum runtime runtime_of_module(const struct profile_module *module);
bool profile_has_runtime(const struct profile *profile, enum runtime runtime);

/* What ownership_of_module says of each module, with runtimes as libraries. The caller frees it. */
struct ownership *ownership_of_modules(const struct view_options *options,
                                       const struct profile *profile);

/* Whether code in a perf map is the runtime's own, its standard library's or a package's. */
bool is_runtimes_code(const struct profile_frame *frame, bool in_jvm);
