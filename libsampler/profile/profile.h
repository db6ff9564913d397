/* A profile in memory: what one or more recordings hold, with equal things stored once.
 *
 * Tables are GArrays of the structs below, and refer to each other by index. A parent always comes
 * before its children. The profile owns every string. Strings come from the profiled program, so
 * they may hold any bytes. Not thread-safe while it is being changed. */
#pragma once

#include "format/recording.h"

#include <glib.h>

#define NO_INDEX UINT32_MAX

/* The element at `index` of one of a profile's tables, as in PROFILE_AT(profile, node, 3)->parent.
 */
#define PROFILE_AT(profile, table, index)                                                          \
    (&g_array_index((profile)->table##_table, struct profile_##table, index))
#define PROFILE_COUNT(profile, table) ((profile)->table##_table->len)

/* One execution of a command, or one rotation of it. --repeat and merging give several. */
struct profile_run {
    const char *command, *host, *directory;
    int32_t rank;          /* MPI or Slurm, or -1 */
    uint64_t recording_id; /* equal in the rotations of one execution */
    enum sampling_clock clock;
    enum sampling_timer timer;
    uint32_t rate_hz; /* as asked */
    uint64_t start_unix_ns;
    uint64_t offset_ns;   /* where the run starts on the profile's timeline */
    uint64_t duration_ns; /* from start to end */
    uint64_t wall_ns;     /* the same, less pauses and --delay */
    uint64_t cpu_ns;      /* by the kernel's clocks, whether sampled or not */
    uint64_t losses[LOSS_CAUSES];
    enum fullness full; /* if so, some samples have neither time nor thread */
    bool cut_short;     /* the file had lost its end */
    bool live;          /* it was still being recorded */
};

struct profile_process {
    uint32_t run;
    int32_t pid, parent_pid;
    const char *name, *command;
    uint32_t executable; /* a module, or NO_INDEX */
    bool unsampled;      /* it was launched, but never loaded the sampler */
};

struct profile_thread {
    uint32_t process;
    int32_t tid; /* 0 for the stand-in that holds a full recording's samples */
    const char *name;
    uint64_t start_ns, end_ns; /* on the profile's timeline */
    uint64_t cpu_ns;
    bool precise, no_timer;
};

enum symbol_source {
    SYMBOLS_PENDING, /* not looked up yet */
    SYMBOLS_NONE,
    SYMBOLS_MISSING_FILE,
    SYMBOLS_CHANGED_FILE, /* no longer the file that ran, so it was not used */
    SYMBOLS_TABLE,
    SYMBOLS_DWARF,
    SYMBOLS_PERF_MAP,
};

struct profile_module {
    enum module_kind kind;
    const char *path;
    const char *build_id; /* in hex, or NULL */
    uint64_t file_size, file_mtime_ns;
    int32_t pid; /* MODULE_ANONYMOUS only */
    bool is_executable;
    GBytes *image; /* MODULE_VDSO only, until it is symbolized */
    enum symbol_source symbols;
    const char *debug_path; /* where the symbols came from, if not `path`; or NULL */
    const char *note;       /* what was wrong with its debug data, or NULL */
};

/* One function at one source position. What is unknown is NULL or 0. */
struct profile_frame {
    const char *function;     /* demangled and whole */
    const char *linkage_name; /* as in the symbol table */
    const char *file;         /* joined with the compilation folder, with ".." resolved */
    uint32_t line, column;
    const char *function_file; /* where the function is defined */
    uint32_t function_line;
    bool inlined;   /* into the frame before it */
    bool generated; /* compiler-made: an implicit member, a derive, drop glue */
    bool is_stub;   /* a PLT entry */
};

/* An address, and the frames that it stands for. A symbolized location has at least one. */
struct profile_location {
    uint32_t module;
    uint64_t address;          /* in the ELF file; for a caller, the return address minus one */
    uint64_t function_address; /* by the symbol or the unwind table; 0 if unknown */
    uint32_t first_frame, frame_count; /* from the outermost to the innermost inlined call */
};

/* The prefix tree of stacks. */
struct profile_node {
    uint32_t parent; /* NO_INDEX at a root */
    uint32_t location;
};

/* A zone, inside the zones that enclosed it. */
struct profile_zone {
    uint32_t parent; /* or NO_INDEX */
    const char *name;
};

/* All the samples that agree in everything but their time. */
struct profile_trace {
    uint32_t thread;
    uint32_t node; /* the innermost frame */
    uint32_t zone; /* or NO_INDEX */
    uint8_t state; /* enum thread_state */
    uint8_t end;   /* enum walk_end */
    uint64_t samples, weight_ns;
};

/* A sample on the timeline, or for blocked time a stretch of them that ends at time_ns. Each
 * thread's events are in order of time. */
struct profile_event {
    uint64_t time_ns, weight_ns;
    uint32_t trace, samples;
};

struct zone_bucket {
    uint64_t value_ns; /* stands for every timing in the bucket, to within 1% */
    uint64_t count;
};

/* Every finished timing of one zone on one thread. */
struct profile_zone_total {
    uint32_t thread, zone;
    uint64_t count, sum_ns, self_ns, min_ns, max_ns;
    double squared_deviations;           /* from the mean, summed, in ns squared */
    uint32_t first_bucket, bucket_count; /* in `zone_buckets`, ascending */
};

struct profile_zone_event {
    uint32_t thread, zone;
    uint64_t start_ns, duration_ns;
};

/* A source file as it was when the profile was finished. */
struct profile_source {
    const char *path;
    const char *checksum;            /* SHA-256 of the whole file, in hex */
    bool newer_than_binary;          /* so its lines may not be the ones that were compiled */
    uint32_t first_line, line_count; /* in the source_line table, ascending */
};

struct profile_source_line {
    uint32_t number;
    const char *text; /* without its line ending */
};

struct profile {
    GArray *run_table, *process_table, *thread_table;
    GArray *module_table, *frame_table, *location_table, *node_table, *trace_table;
    GArray *zone_table, *zone_total_table, *zone_buckets;
    GArray *source_table, *source_line_table;
    GArray *event_table, *zone_event_table; /* empty unless the timeline was asked for */
    struct profile_indexes *indexes;        /* private to profile/ */
};

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);

/* The profile's own copy: equal strings give one pointer, and NULL gives NULL. */
const char *profile_intern(struct profile *profile, const char *text);
