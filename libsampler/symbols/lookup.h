/* Looks up one module's addresses in everything that can name them.
 *
 * This, and all that it calls, runs only in a worker process (worker/pool.h), which ends with the
 * lookup. So what lasts as long as a lookup is never freed, and a crash costs only that answer. */
#pragma once

#include "profile/profile.h"

struct lookup_request {
    struct profile_module module; /* an executable's `pid` is a process that may still run it */
    const uint64_t *addresses;    /* ascending */
    size_t address_count;
    const bool *by_symbol;    /* for each address, whether DWARF is not wanted; or NULL */
    uint64_t started_unix_ns; /* MODULE_ANONYMOUS: a perf map older than this is another's */
    bool without_dwarf;       /* keep clear of libdwarf: a worker that did not, died */
};

/* A function in the debug data. What is unknown is NULL or 0. */
struct function {
    const char *name; /* demangled and whole */
    const char *linkage_name;
    const char *file;
    uint32_t line;
    bool generated;
};

struct source_position {
    const char *file;
    uint32_t line, column;
};

/* A function's code, on its own or inlined into `caller` at `call`. */
struct scope {
    const struct function *function;
    const struct scope *caller;
    struct source_position call;
};

/* What is known of one address so far. */
struct place {
    uint64_t address;
    uint64_t function_address, function_size;
    const char *symbol;
    bool is_stub;
    bool by_symbol; /* its unit is not to be read for its sake */
    struct source_position position;
    const struct scope *scope; /* the innermost */
};

/* A run of places, in ascending order of address. */
struct places {
    struct place *begin, *end;
};

#define FOR_EACH_PLACE(name, run)                                                                  \
    for (struct place * (name) = (run).begin; (name) != (run).end; (name)++)

/* Those of `all` from `start` up to, but not including, `end`. */
struct places places_between(struct places all, uint64_t start, uint64_t end);

struct lookup {
    struct places places;
    enum symbol_source source;
    const char *debug_path, *note;
};

struct lookup lookup_module(const struct lookup_request *request);

/* Keeps the first note only. Any thread may call it. */
void lookup_note(struct lookup *lookup, const char *format, ...) G_GNUC_PRINTF(2, 3);
