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

/* What a call or a jump leads to. What is unknown is NULL or 0. */
struct call_target {
    uint64_t address; /* if it is in the same module */
    const char *name; /* as in a symbol table, if DWARF has that */
    bool is_external;
    struct source_position definition; /* only in a module that has shared bodies */
};

/* A tail call. */
struct jump {
    uint64_t address;           /* inside the instruction */
    struct call_target *target; /* NULL if it goes through a pointer */
};

enum jump_coverage { JUMPS_SOME, JUMPS_UNCHECKED /* but said to be all */, JUMPS_ALL };

struct code_part {
    uint64_t start, end;
};

struct jumps {
    GArray *list;  /* of struct jump */
    GArray *parts; /* of struct code_part: the function's own */
    enum jump_coverage coverage;
};

/* The lookup itself adds all but the first kind, as it follows calls. */
enum place_role {
    PLACE_ASKED,
    PLACE_FUNCTION, /* the entry of one whose tail calls are wanted */
    PLACE_JUMP,     /* one of those */
    PLACE_EXPORT,   /* what its target's name means to other modules */
    PLACE_RESOLVER, /* the same, for an indirect function */
    PLACE_ROLES
};

/* What is known of one address so far. */
struct place {
    uint64_t address;
    uint64_t function_address, function_size;
    const char *symbol;
    bool is_stub;
    bool by_symbol; /* its unit is not to be read for its sake */
    bool is_caller; /* whose call site is wanted */
    struct source_position position;
    const struct scope *scope; /* the innermost */
    const GPtrArray *sharers;  /* the names of the functions that share this body, if several do */
    const char *unit_name;
    uint32_t unit;

    enum place_role role;
    uint64_t called_address;    /* by its instruction */
    uint64_t entry;             /* of its function by DWARF, which knows a cold part's owner */
    struct call_target *target; /* of the call or jump here */
    struct jumps *jumps;        /* of a PLACE_FUNCTION */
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
    GArray *further_places;
    enum symbol_source source;
    enum language language;
    bool is_system, has_shared_bodies, lacks_debug_parts;
    const char *debug_path, *note;
};

/* Keeps the first note only. Any thread may call it. */
void lookup_note(struct lookup *lookup, const char *format, ...) G_GNUC_PRINTF(2, 3);
