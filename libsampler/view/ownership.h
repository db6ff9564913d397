/* Whose frame it is, the user's or a library's, and by which rule. docs/reports.md lists them. */
#pragma once

#include "profile/profile.h"
#include "view/options.h"

enum ownership_rule {
    OWNED_BY_OPTION,         /* --mine-path or --library-path */
    OWNED_BY_RUNTIME,        /* a language runtime, start-up code, a stub, the vDSO or sprof */
    OWNED_BY_SYSTEM_FOLDER,  /* a module in a system or package-manager folder */
    OWNED_BY_LIBRARY_SOURCE, /* a source path of a compiler or a dependency */
    OWNED_BY_SOURCE,
    OWNED_BY_NAMESPACE, /* no source path, so the name decided */
    OWNED_BY_PROGRAM,   /* a main executable: its frames are judged one by one */
    OWNED_BY_MODULE,    /* any other module: likewise */
};

struct ownership {
    bool user;
    enum ownership_rule rule;
    const char *in_project; /* of a module: a path in its project, whose folders are not vendored */
};

/* In both, `options` may be NULL. */
struct ownership ownership_of_module(const struct view_options *options,
                                     const struct profile_module *module);

/* `of_module` is what ownership_of_module gave for the frame's module. */
struct ownership ownership_of_frame(const struct view_options *options, struct ownership of_module,
                                    const struct profile_frame *frame);

/* A few words for `sprof info`, such as "library: in a system folder". */
const char *ownership_describe(struct ownership ownership);

bool is_openmp_runtime(const struct profile_module *module);
bool is_libc(const struct profile_module *module);     /* with libm and the vDSO */
bool is_packaged(const struct profile_module *module); /* by the distribution */
bool is_sprof(const struct profile_module *module);

/* By its short name: what starts a process or a thread, and says nothing about it. */
bool is_start_up_code(const char *function);
