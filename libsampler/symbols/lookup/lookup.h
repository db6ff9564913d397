/* What a lookup of one module's addresses has found so far. Each source of names adds to it.
 *
 * A lookup runs only in a worker process (worker/pool.h), which ends with the
 * lookup. So what lasts as long as a lookup is never freed, and a crash costs only that answer. */
#pragma once

#include "profile/profile.h"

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

/* Keeps the first note only. Any thread may call it. */
void lookup_note(struct lookup *lookup, const char *format, ...) G_GNUC_PRINTF(2, 3);
