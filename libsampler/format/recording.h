/* The layout of a raw recording: one sparse file that every process of a tree maps and appends to.
 *
 * A header page is followed by blocks, whose sizes are powers of two. Writers fill a record first
 * and publish it last (a block's kind, a block's count), so whatever is published is whole, at any
 * moment and after any kind of death. An unpublished block is skipped in steps of the least size.
 * Integers are little-endian; times are nanoseconds. docs/format.md is the reference. */
#pragma once

#include "format/measures.h"
#include "format/usage.h"

#include <stdbool.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are written as they lie");

#define FORMAT_MAGIC "SPROF\0\r\n"

enum {
    FORMAT_VERSION = 2,
    RECORDING_HEADER_SIZE = 4096,
    RECORDING_REF_UNIT = 32,
    BLOCK_MIN_SIZE = 128,
    BLOCK_SIZE_CLASSES = 10, /* 128 bytes to 64 KiB */
    BLOCK_MAX_SIZE = BLOCK_MIN_SIZE << (BLOCK_SIZE_CLASSES - 1),
    MODULE_INDEX_SIZE = 256,
    EXEC_HANDOVER_SIZE = 64,
    BUILD_ID_MAX = 32,
    PROCESS_DIED = 0x40000000,
    UNKNOWN_PID = -1,
    THREAD_NAME_SIZE = 16,
    STACK_MAX_FRAMES = 1024, /* a deeper stack keeps half of this at each end, around a gap */
};

/* The file offset of a block or a node, in units of RECORDING_REF_UNIT. 0 refers to nothing. */
typedef uint32_t recording_ref;

enum file_kind { FILE_RAW = 1, FILE_FINISHED = 2, FILE_STUB = 3 /* see format/live_folder.h */ };
enum sampling_timer { TIMER_AUTO, TIMER_TICK, TIMER_PRECISE, TIMER_PERF /* the outside engine */ };
enum fullness { NOT_FULL, FULL_SIZE_LIMIT, FULL_DISK };

/* A runnable thread is ready to run, and waits for a core. */
enum thread_state {
    STATE_RUNNING,
    STATE_LOCK,
    STATE_SLEEP,
    STATE_IO,
    STATE_RUNNABLE,
    THREAD_STATES
};

static inline bool state_is_blocked(enum thread_state state)
{
    return state != STATE_RUNNING && state != STATE_RUNNABLE;
}

/* How the command ended. */
struct run_ending {
    uint8_t kind; /* enum ending_kind */
    uint8_t code; /* the exit status, or the signal */
};
enum ending_kind {
    ENDING_UNKNOWN,
    ENDING_EXIT,
    ENDING_SIGNAL,
    ENDING_ABRUPT, /* it did not call exit, and no parent of ours saw why */
    ENDING_KINDS
};

/* Where a running thread was: in its own code, or in the kernel on its behalf. */
enum sample_mode { MODE_UNKNOWN, MODE_USER, MODE_SYSCALL, MODE_FAULT, SAMPLE_MODES };

/* Why a walk ended. Only WALK_COMPLETE reached the thread's outermost frame. */
enum walk_end {
    WALK_COMPLETE,
    WALK_NO_TABLE,   /* code with neither unwind tables nor a frame pointer */
    WALK_BAD_FRAME,  /* a table or frame pointer led to unreadable memory, or in a circle */
    WALK_TOO_DEEP,   /* past the limit on steps */
    WALK_BUSY,       /* a new unwind row was needed while the process forked */
    WALK_UNRECORDED, /* the walk's reason went unrecorded, in a full recording */
    WALK_COPY_ENDED, /* the stack goes on beyond what the kernel copied for the outside engine */
    WALK_ENDS
};

enum loss {
    LOSS_FULL,      /* samples with no room for even a count on a known stack */
    LOSS_NO_TIMER,  /* threads that got no timer: RLIMIT_SIGPENDING, or no memory */
    LOSS_WAITS,     /* wall-clock samples of blocked time that found no room */
    LOSS_ZONES,     /* zone timings that found no room */
    LOSS_DAMAGED,   /* samples that the reader could not follow; never written */
    LOSS_OVERRUN,   /* samples that found the outside engine's buffer full */
    LOSS_THROTTLED, /* samples that the kernel withheld, to keep under its limit on the rate */
    LOSS_TRACKING,  /* records of switches, forks and mappings that found their buffer full */
    LOSS_HEAP,      /* samples of the heap that found no room */
    LOSS_CAUSES
};
enum { LOSS_SLOTS = 16 }; /* what a file has room for */

/* How every sprof file starts, raw or finished. */
struct file_prefix {
    char magic[8];
    uint32_t version;
    uint32_t kind; /* enum file_kind */
};

static inline bool has_format_magic(const void *start)
{
    return __builtin_memcmp(start, FORMAT_MAGIC, sizeof FORMAT_MAGIC - 1) == 0;
}

/* A generation is the part of a recording between two rotations or clears. What is counted per
 * generation stands twice, indexed by the generation's lowest bit. */
struct generation_totals {
    uint64_t start_ns;        /* CLOCK_MONOTONIC */
    uint64_t start_active_ns; /* on the active clock (format/active_clock.h) */
    uint64_t losses[LOSS_SLOTS];
    uint64_t spilled_samples; /* counted on nodes, with no thread or time, once the file was full */
    uint64_t spilled_ns;      /* the weight of all of those */
    uint64_t cost_ns;         /* estimates: the CPU time that sampling took from the program, */
    uint64_t queued_ns;       /* and the time for which its threads waited for a core */
};

struct recording_header {
    struct file_prefix prefix;
    uint64_t id; /* random; tells a joining process that this is its tree's file */
    uint64_t capacity;
    uint64_t start_ns;      /* CLOCK_MONOTONIC */
    uint64_t start_unix_ns; /* the same moment */
    uint32_t rate_hz;
    uint32_t tick_ns;
    uint8_t clock;   /* enum sampling_clock */
    uint8_t timer;   /* enum sampling_timer */
    uint8_t full;    /* enum fullness */
    uint8_t turning; /* held while the generation changes */
    int32_t rank;    /* MPI or Slurm, or -1 */

    uint64_t window_start_ns, window_end_ns; /* --delay and --duration, CLOCK_MONOTONIC */
    uint64_t pause_word;                     /* see format/active_clock.h */
    uint32_t generation;
    uint32_t rotating;      /* sprof run turns the generations; nobody else may */
    uint64_t end_ns;        /* when the last process that could say so ended; else 0 */
    uint64_t zone_events;   /* single zone timings reserved in this generation */
    uint64_t pid_namespace; /* the recorder's, as the inode of /proc/self/ns/pid */
    uint32_t has_samples;
    int32_t announcing_pid; /* the process that says at its exit where the profile is, or 0 */

    uint16_t machine; /* as in an ELF header */
    uint8_t measure;  /* enum measure: what the weights of samples are; time, or an event */
    uint8_t heap_interval_adapts; /* up to the one that follows */
    uint8_t reserved[4];
    uint64_t heap_interval; /* mean bytes between samples of the heap; 0 if it is not recorded */

    uint64_t boot;       /* of the machine that records */
    uint64_t stub_inode; /* of the file at the output */
    int32_t creator_pid; /* 0 once it has left */
    uint8_t supervised;  /* the creator is sprof itself, and will finish the recording */
    uint8_t closed;      /* nothing more will be written */
    struct run_ending ending;
    struct usage usage; /* of the whole command, once that has ended */

    int64_t time_offset_ns; /* of the creator's time namespace */
    int64_t tree_cpu_ns;    /* by getrusage: of the command and of orphans, each with all that it
                               waited for, once it has ended */

    uint64_t first_mounts, first_root; /* hashes of how the first process saw the file system */
    uint32_t announcements;            /* of modules, counted; a futex that sprof run waits on */
    uint32_t padding;

    uint64_t used;                            /* the end of the last block */
    uint64_t committed;                       /* how far the file has storage behind it */
    uint64_t free_blocks[BLOCK_SIZE_CLASSES]; /* a change count above a recording_ref */
    struct generation_totals totals[2];
    recording_ref module_index[MODULE_INDEX_SIZE]; /* lets processes share module blocks */
    char host[72];
    char directory[1024];                       /* where the run started */
    uint64_t exec_handover[EXEC_HANDOVER_SIZE]; /* writers only: CPU time used before an exec */
};

enum block_kind {
    BLOCK_UNPUBLISHED,
    BLOCK_FREE,
    BLOCK_PROCESS,
    BLOCK_THREAD,
    BLOCK_MODULE,
    BLOCK_NODES,
    BLOCK_SAMPLES,
    BLOCK_LAUNCH,
    BLOCK_ZONE_PATH, /* lasts, like a module; this and the rest are laid out in format/zones.h */
    BLOCK_ZONE_TOTALS,
    BLOCK_ZONE_HISTOGRAM,
    BLOCK_ZONE_EVENTS,
    BLOCK_FORMER_NAME,
    BLOCK_FILE_PART, /* lasts, like the module that owns it */
    BLOCK_HEAP, /* this and the next are laid out in format/heap.h, and last while their process
                   does */
    BLOCK_HEAP_SITES,
    BLOCK_KINDS
};

struct block {
    uint32_t kind; /* enum block_kind */
    uint32_t size; /* in bytes, this header included */
    uint32_t generation;
    uint32_t count;      /* of records, or of bytes of text, after the fixed part */
    recording_ref owner; /* the thread that appends; for a thread or a launch, its process */
    uint32_t open;       /* the owner may still write, so the block is not recycled */
    recording_ref next;  /* in a list of free blocks, or of modules */
    uint32_t death;      /* of a process, in version 1: the kernel may have set PROCESS_DIED */
};

/* One program image: a fork or an exec starts another. `count` bytes of arguments follow, each
 * ended by a NUL. */
struct process_block {
    struct block block;
    int32_t pid, parent_pid;
    uint64_t start_ns, end_ns; /* end_ns stays 0 after a sudden death */
    uint64_t cpu_ns[2];        /* by the process's own clock, when last read; 0 if never */
    recording_ref executable;  /* a module */
    uint8_t forked;            /* 1 if this image came from fork, 0 if from exec */
    uint8_t foreign_pids;      /* its pid namespace is not the recorder's */
    uint8_t sandboxed;         /* sampling ended when it installed a seccomp filter */
    uint8_t obstacle;          /* or for this other cause; see format/obstacles.h */
    char name[THREAD_NAME_SIZE];
    char arguments[];
};

struct thread_block {
    struct block block;
    int32_t tid;
    uint8_t precise;  /* it has used the precise timer */
    uint8_t no_timer; /* it could not be given a timer */
    uint8_t bench;    /* it stands for one sprof_bench; other readers skip it and what it owns */
    uint8_t reserved;
    uint64_t start_ns, end_ns; /* end_ns stays 0 after a sudden death */
    uint64_t cpu_ns[2];        /* by the thread's own clock, while the recording was active */
    char name[THREAD_NAME_SIZE];

    /* Wall mode: the wait in progress, which the reader closes. wait_sequence is odd while the
     * rest changes; wait_stack is 0 when there is no wait. */
    uint32_t wait_sequence;
    recording_ref wait_stack, wait_zone;
    uint8_t wait_state, wait_end; /* enum thread_state, enum walk_end */
    uint8_t reserved_too[2];
    uint64_t wait_since_active_ns;
};

/* Its owner's samples before that time, and since any earlier such block, had this name. */
struct former_name_block {
    struct block block;
    uint64_t until_ns;
    char name[THREAD_NAME_SIZE];
};

/* What it takes to read one sprof_bench out of a recording. This is never stored. */
struct bench_run {
    recording_ref thread;
    enum sampling_clock clock;
    uint32_t rate_hz;
    uint64_t start_ns; /* CLOCK_MONOTONIC */
};

enum module_kind {
    MODULE_FILE,
    MODULE_VDSO,      /* the kernel's image follows the path's NUL */
    MODULE_ANONYMOUS, /* code outside any ELF object, such as a JIT's; addresses are as at run time
                       */
    MODULE_GAP,    /* stands for frames left out: a deep stack's middle, or a full file's leaves */
    MODULE_KERNEL, /* addresses are offsets of functions; its build id is that of the boot */
    MODULE_LOCKS,  /* no code, and never in a profile; see enum lock_use */
};

/* Addresses in a MODULE_KERNEL that stand for no function. */
enum {
    KERNEL_UNPLACED, /* time that was counted, but could not be sampled; it has no caller */
    KERNEL_UNNAMED,
};

/* What has been done so that a module's file can be read after the run. */
enum file_state {
    FILE_UNTOUCHED,
    FILE_ONLY_LOADED, /* no stack passes through it, but a tail call may */
    FILE_ANNOUNCED,
    FILE_KEPT, /* by sprof run, or in the recording */
};

/* `count` bytes follow: the absolute path and a NUL. For a file of another user's, which root has
 * attached to, that user's uid comes next. */
struct module_block {
    struct block block;
    uint8_t kind; /* enum module_kind */
    uint8_t build_id_size;
    uint8_t is_executable; /* it was some process's main program */
    uint8_t file_state;    /* enum file_state; the only field that changes */
    int32_t pid;           /* MODULE_ANONYMOUS, or a deleted file that has no build id */
    uint8_t build_id[BUILD_ID_MAX];
    uint64_t file_size, file_mtime_ns; /* identify a file that has no build id */
    char path[];
};

/* `count` bytes of a copy of a module's file. */
struct file_part_block {
    struct block block;
    uint64_t file_size, offset;
    uint8_t bytes[];
};

/* An exec or spawn was about to run this program (`count` bytes of path, with a NUL). One that no
 * later process block answers for that pid ran unsampled. With a count
 * of 0 it says instead that the child with this pid was found dead. */
struct launch_block {
    struct block block;
    int32_t pid;      /* 0 if the launch failed, or its pid is not known yet; or UNKNOWN_PID */
    uint8_t obstacle; /* why, if so; see format/obstacles.h */
    uint8_t reserved[3];
    uint64_t time_ns;
    char path[];
};

/* One frame of the prefix tree of stacks that all processes share. Equal nodes may repeat. */
struct node_record {
    uint64_t address;     /* in the module's ELF file; for a caller, the return address minus one */
    recording_ref parent; /* the caller; 0 at the outermost frame that the walk reached */
    recording_ref module;
    uint32_t generation;
    uint32_t pinned;        /* the last generation in which an open wait needed it */
    uint32_t spilled;       /* samples of exactly this stack, once the file was full */
    uint32_t spilled_below; /* samples of stacks that go on from here through unrecorded frames */
};

/* In wall mode a stack may go on, below its innermost frame, with a node in MODULE_LOCKS for each
 * lock that the thread holds or waits for. The node's address is a lock mark. */
enum lock_use { LOCK_HELD, LOCK_MUTEX_AWAITED, LOCK_RWLOCK_AWAITED, LOCK_USES };
enum { SAMPLE_MAX_LOCKS = 9, LOCK_USE_SHIFT = 56 };

static inline uint64_t lock_mark_address(uint64_t mark)
{
    return mark & ((UINT64_C(1) << LOCK_USE_SHIFT) - 1);
}

static inline unsigned lock_mark_use(uint64_t mark)
{
    return mark >> LOCK_USE_SHIFT;
}

static inline uint64_t lock_mark(uint64_t address, enum lock_use use)
{
    return lock_mark_address(address) | (uint64_t)use << LOCK_USE_SHIFT;
}

/* A running sample counts once. Any other counts once for each period in its weight, and
 * stands for the stretch that ends at time_ns; that may begin before its generation did. */
struct sample_record {
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    uint64_t weight : 54;
    uint64_t mode : 2;   /* enum sample_mode */
    uint64_t state : 4;  /* enum thread_state */
    uint64_t end : 4;    /* enum walk_end */
    recording_ref stack; /* the innermost node */
    recording_ref zone;  /* a BLOCK_ZONE_PATH, or 0 */
};

struct nodes_block {
    struct block block;
    struct node_record nodes[];
};

struct samples_block {
    struct block block;
    struct sample_record samples[];
};

_Static_assert(sizeof(struct recording_header) <= RECORDING_HEADER_SIZE, "the header is one page");
_Static_assert((int)LOSS_CAUSES <= LOSS_SLOTS, "each cause has a slot");
_Static_assert(sizeof(struct block) == RECORDING_REF_UNIT, "records follow on a ref boundary");
_Static_assert(sizeof(struct node_record) == RECORDING_REF_UNIT, "every node has a ref");
_Static_assert(sizeof(struct sample_record) == 24, "the format fixes this");
_Static_assert(sizeof(struct thread_block) <= BLOCK_MIN_SIZE, "a thread takes the least block");

static inline bool is_current_raw(const struct recording_header *header)
{
    return has_format_magic(header) && header->prefix.version == FORMAT_VERSION &&
           header->prefix.kind == FILE_RAW;
}

/* Says that nothing more will be written, though processes that it names may live on. */
static inline void recording_close(struct recording_header *recording)
{
    recording->closed = true;
}

static inline bool block_size_is_valid(uint64_t size)
{
    return size >= BLOCK_MIN_SIZE && size <= BLOCK_MAX_SIZE && (size & (size - 1)) == 0;
}

static inline unsigned block_size_class(uint32_t size)
{
    return __builtin_ctz(size / BLOCK_MIN_SIZE);
}

/* The change count tells a list from the one that it was before a pop and a push. */
static inline uint64_t free_list_head(uint64_t old_head, recording_ref first)
{
    return ((old_head >> 32) + 1) << 32 | first;
}

/* For writers, whose mapping spans the capacity. Readers check bounds through their cursor. */
static inline void *recording_at(struct recording_header *recording, recording_ref ref)
{
    return (char *)recording + (uint64_t)ref * RECORDING_REF_UNIT;
}

static inline recording_ref recording_ref_of(const struct recording_header *recording,
                                             const void *record)
{
    return ((const char *)record - (const char *)recording) / RECORDING_REF_UNIT;
}
