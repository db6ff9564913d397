/* A profile in memory: what one or more recordings hold, with equal things stored once.
 *
 * Tables are GArrays of the structs below, and refer to each other by index. A parent always comes
 * before its children. The profile owns every string. Strings come from the profiled program, so
 * they may hold any bytes. Not thread-safe while it is being changed. */
#pragma once

#include "format/obstacles.h"
#include "format/recording.h"

#include <glib.h>

#define NO_INDEX UINT32_MAX

/* The domain of errors in loading, merging and saving. Its codes are errno values: those of failed
 * system calls, EINVAL for what is no profile or cannot be merged, EBADMSG for damage, ENOTSUP for
 * a newer format and EFBIG past a limit. */
#define PROFILE_ERROR (profile_error_quark())
GQuark profile_error_quark(void);

/* What holds for every profile that was loaded, so views need not check it again. */
enum {
    PROFILE_MAX_DEPTH = 2 * STACK_MAX_FRAMES, /* nodes in a stack, and zones in one another */
    PROFILE_MAX_INLINED = 1024,               /* frames in a location */
    PROFILE_MAX_ROWS = 1 << 28,               /* in any table */
};
#define PROFILE_MAX_TOTAL (UINT64_C(1) << 62) /* any time, and the sum of samples or of weights */

/* A row of one of a profile's tables, as in PROFILE_AT(profile, node, 3)->parent. */
#define PROFILE_AT(profile, table, index)                                                          \
    (&g_array_index((profile)->table##_table, struct profile_##table, index))
#define PROFILE_COUNT(profile, table) ((profile)->table##_table->len)

/* One execution of a command, or one rotation of it. --repeat and merging give several. */
struct profile_run {
    const char *command, *host, *directory;
    const char *file;       /* that it was loaded from, or NULL; never saved */
    int32_t rank;           /* MPI or Slurm, or -1 */
    uint64_t recording_id;  /* equal in the rotations of one execution */
    uint32_t machine;       /* as in an ELF header; 0 if unknown */
    measure_set measures;   /* read it through profile_run_measures */
    uint64_t heap_interval; /* the widest that the heap was sampled at, or 0 */
    enum sampling_clock clock;
    enum sampling_timer timer;
    uint32_t rate_hz; /* as asked */
    uint64_t start_unix_ns;
    uint64_t offset_ns;          /* where the run starts on the profile's timeline */
    uint64_t duration_ns;        /* from start to end */
    uint64_t wall_ns;            /* the same, less pauses and --delay */
    uint64_t cpu_ns;             /* by the kernel's clocks, whether sampled or not */
    uint64_t cost_ns, queued_ns; /* as in a recording's totals */
    uint64_t losses[LOSS_SLOTS];
    enum fullness full; /* if so, some samples have neither time nor thread */
    struct run_ending ending;
    struct usage usage; /* unknown unless the run covers all of the command's life */
    bool cut_short;     /* the file had lost its end */
    bool live;          /* it was still being recorded */
};

enum heap_outcome {
    HEAP_NOT_RECORDED,
    HEAP_CLEANED_UP,   /* the process exited, or went on as another program */
    HEAP_STILL_IN_USE, /* it was running, or died suddenly */
    HEAP_UNSEEN,       /* its allocator came before our wrappers */
};

struct profile_process {
    uint32_t run;
    int32_t pid, parent_pid;
    const char *name, *command;
    uint32_t executable; /* a module, or NO_INDEX */
    bool unsampled;      /* it was launched, but never loaded the sampler */
    bool sandboxed;      /* sampling ended when it installed a seccomp filter */
    uint8_t obstacle;    /* enum obstacle: why it was unsampled, or why else sampling ended */
    enum heap_outcome heap;
};

/* A thread that was renamed has a row for each name. */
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
    SYMBOLS_GO_TABLE,
    SYMBOL_SOURCES
};

/* Those whose compilers are asked for debug data in a way of their own. */
enum language {
    LANGUAGE_OTHER,
    LANGUAGE_RUST,
    LANGUAGE_GO,
    LANGUAGE_D,
    LANGUAGE_ADA,
    LANGUAGE_ZIG,
    LANGUAGE_OCAML,
    LANGUAGE_HASKELL,
    LANGUAGES
};

struct profile_module {
    enum module_kind kind;
    int32_t pid;           /* MODULE_ANONYMOUS, or a deleted file that has no build id */
    uint64_t recording_id; /* likewise: another recording's pid is another process */
    const char *path;
    const char *build_id; /* in hex, or NULL */
    uint64_t file_size, file_mtime_ns;
    GBytes *image; /* the vDSO's, or a file that a raw recording holds */
    bool is_executable;
    uint32_t provider;   /* if not 0, the uid of a user whose program root has attached to */
    bool from_elsewhere; /* not known to be recorded here by this user; never saved */
    enum symbol_source symbols;
    const char *debug_path; /* where the symbols came from, if not `path`; or NULL */
    const char *note;       /* what was wrong with its debug data, or NULL */
    bool lacks_debug_parts; /* a dwz or .dwo file was missing */
    bool asked_servers;     /* debuginfod's, so views need not ask them again */
    enum language language;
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
    bool is_shared; /* the linker gave several functions this body, and `function` names them all */
};

/* Between those names. The first is of the function whose lines the body has. */
#define SHARED_NAMES_SEPARATOR " | "

/* An address, and the frames that it stands for. A symbolized location has at least one; after a
 * merge, one without may belong to a module whose other locations have theirs. */
struct profile_location {
    uint32_t module;
    uint64_t address;          /* in the ELF file; for a caller, the return address minus one */
    uint64_t function_address; /* by the symbol or the unwind table; 0 if unknown */
    uint32_t first_frame, frame_count; /* from the outermost to the innermost inlined call */
    const char *called_as; /* of a shared body: the name that its caller used; else NULL */
    bool tail_call; /* restored: the function had jumped away, from here if its frame has a line */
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

/* All the samples that agree in everything but their time. The table mixes the measures. */
struct profile_trace {
    uint32_t thread;
    uint32_t node;   /* the innermost frame */
    uint32_t zone;   /* or NO_INDEX */
    uint8_t state;   /* enum thread_state */
    uint8_t end;     /* enum walk_end */
    uint8_t mode;    /* enum sample_mode */
    uint8_t measure; /* enum measure */
    uint64_t samples, weight;
    double variance; /* of `weight` as an estimate, for the heap's measures; else 0 */
};

/* A sample on the timeline, or for blocked time a stretch of them that ends at time_ns. Each
 * thread's events are in order of time. */
struct profile_event {
    uint64_t time_ns, weight;
    uint32_t trace, samples;
};

/* The live heap over time. A process's points adjoin, in order of time. */
struct profile_heap_point {
    uint32_t process;
    uint64_t time_ns;
    uint64_t bytes; /* the most that was live since the point before */
};

/* A sample's part in a lock that some thread waited for: a stretch that ends at time_ns. */
struct profile_lock_event {
    uint64_t time_ns, weight; /* the first is from the start of its run */
    uint64_t address;         /* of the lock, in the thread's process */
    uint32_t trace, samples;
    uint8_t use; /* enum lock_use */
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
    GArray *source_table, *source_line_table, *heap_point_table, *lock_event_table;
    GArray *event_table, *zone_event_table; /* empty unless the timeline was asked for */
    bool has_raw_stacks;                    /* some are as recorded, with no tail calls restored */
    struct profile_indexes *indexes;        /* private to profile/ */
};

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);

typedef struct profile Profile; /* for g_autoptr(Profile) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_destroy)

/* The profile's own copy: equal strings give one pointer, and NULL gives NULL. */
const char *profile_intern(struct profile *profile, const char *text);

/* Builders copy what they are given, strings too, and return the row's index. Adding to a table
 * moves it, so pointers from PROFILE_AT do not last across them. */

/* These always append. */
uint32_t profile_add_run(struct profile *profile, const struct profile_run *run);
uint32_t profile_add_process(struct profile *profile, const struct profile_process *process);
uint32_t profile_add_thread(struct profile *profile, const struct profile_thread *thread);

/* These return the equal row if there is one. Modules are equal when kind, path and build id are;
 * without a build id, size and time of change must be too. */
uint32_t profile_add_module(struct profile *profile, const struct profile_module *module);
uint32_t profile_add_location(struct profile *profile, uint32_t module, uint64_t address);
/* The same, for one that is restored or renamed. Only the key is taken from `location`. */
uint32_t profile_add_location_like(struct profile *profile, uint32_t module,
                                   const struct profile_location *location);
uint32_t profile_add_node(struct profile *profile, uint32_t parent, uint32_t location);
uint32_t profile_add_zone(struct profile *profile, uint32_t parent, const char *name);
/* Adds the samples and weight of `trace` to the row that agrees with it in all else. */
uint32_t profile_add_trace(struct profile *profile, const struct profile_trace *trace);

/* The same as profile_add_trace, and puts those samples on the timeline. */
uint32_t profile_add_sample(struct profile *profile, const struct profile_trace *trace,
                            uint64_t time_ns);

/* Hints that these are about to be added. In a large profile each one costs several cache misses,
 * and a few dozen can wait for theirs together. */
void profile_expect_nodes(const struct profile *profile, const struct profile_node *nodes,
                          size_t count);
void profile_expect_traces(const struct profile *profile, const struct profile_trace *traces,
                           size_t count);

/* Symbolizes a location. `frames`, outermost first, must lie outside the profile. */
void profile_set_frames(struct profile *profile, uint32_t location,
                        const struct profile_frame *frames, uint32_t count);

/* How much frames tell, the outermost of which is `frame`: more is better, and NULL gives 0. */
static inline int profile_frame_detail(const struct profile_frame *frame)
{
    return frame ? 1 + (frame->function != NULL) + (frame->file != NULL) : 0;
}

/* The outermost of a location's frames, or NULL if it has none yet. */
static inline const struct profile_frame *
profile_outer_frame(const struct profile *profile, const struct profile_location *location)
{
    return location->frame_count ? PROFILE_AT(profile, frame, location->first_frame) : NULL;
}

/* Appends `total` with its total->bucket_count buckets; first_bucket is filled in. */
uint32_t profile_add_zone_total(struct profile *profile, const struct profile_zone_total *total,
                                const struct zone_bucket *buckets);

/* Keeps source->line_count ascending `lines`; first_line is filled in. A path that is there already
 * gains the lines that it lacks if the checksums agree; if not, it stays as it was but is marked
 * newer_than_binary, since some of the profile's code came from another text. */
uint32_t profile_add_source(struct profile *profile, const struct profile_source *source,
                            const struct profile_source_line *lines);

/* Makes sources that were appended to the table directly known to the next two. */
void profile_index_sources(struct profile *profile);
/* The source at `path`, or NULL. */
const struct profile_source *profile_find_source(const struct profile *profile, const char *path);
/* The kept text of one of its lines, or NULL. */
const char *profile_source_text(const struct profile *profile, const struct profile_source *source,
                                uint32_t number);

/* Frees the memory that makes adding fast. A builder that needs it again rebuilds it. */
void profile_drop_indexes(struct profile *profile);

/* Takes a trace that has no events out of every view, while the rows keep their numbers. */
static inline void profile_trace_empty(struct profile_trace *trace)
{
    trace->samples = trace->weight = 0;
    trace->variance = 0;
}

/* A run that names no measure, as in version 1, has time. */
static inline measure_set profile_run_measures(const struct profile_run *run)
{
    return run->measures ? run->measures : MEASURE_BIT(MEASURE_TIME);
}

/* Those of any run. */
measure_set profile_measures(const struct profile *profile);
/* What is shown unless another is asked for: time, or else the event that was sampled. */
enum measure profile_main_measure(const struct profile *profile);

/* All runs have the same. */
static inline enum sampling_clock profile_clock(const struct profile *profile)
{
    return PROFILE_COUNT(profile, run) ? PROFILE_AT(profile, run, 0)->clock : SAMPLING_CPU;
}

static inline uint32_t profile_run_of_thread(const struct profile *profile, uint32_t thread)
{
    return PROFILE_AT(profile, process, PROFILE_AT(profile, thread, thread)->process)->run;
}
