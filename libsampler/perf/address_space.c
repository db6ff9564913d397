#include "perf/address_space.h"

#include "arch/frames.h"
#include "format/hash.h"
#include "format/search.h"
#include "record/modules.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILES_PER_WALK = 64,
    LONGEST_ENTRY_POINT = 64,
    LARGEST_FRAME = 8 << 20,
    WINDOW_BYTES = 2 * PAGE_BYTES, /* so that any read fits in the window of its first byte */
    MOST_WINDOWS = 1024,
    WINDOW_LIFE_NS = 100000000, /* a JIT reuses its memory */
};

typedef struct {
    uint64_t start, end, bias;
    struct code_file *file; /* NULL for generated code */
} mapped_code;

/* A copy of some generated code. */
struct window {
    size_t size;
    uint8_t bytes[WINDOW_BYTES];
};

struct address_space {
    struct code_files *files;
    int pid;
    int root, memory;               /* descriptors, or -1; the second is opened when first needed */
    GArray *code;                   /* of mapped_code: ascending, and apart */
    uint64_t initial_stack_pointer; /* 0 until the first walk */
    recording_ref anonymous;
    GHashTable *windows; /* by page */
    uint64_t windows_read_ns;
};

static mapped_code *code_at_index(const struct address_space *space, guint index)
{
    return &g_array_index(space->code, mapped_code, index);
}

static void clear_code(void *code)
{
    code_file_release(((mapped_code *)code)->file);
}

static struct address_space *create(struct code_files *files, int pid, int root)
{
    struct address_space *space = g_new(struct address_space, 1);
    *space = (struct address_space){files,
                                    pid,
                                    root,
                                    -1,
                                    g_array_new(false, false, sizeof(mapped_code)),
                                    .windows = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_array_set_clear_func(space->code, clear_code);
    return space;
}

struct address_space *address_space_create(struct code_files *files, int pid, int tid,
                                           const struct address_space *before)
{
    /* A short process is gone by now, but most likely had the root that it started with. */
    int root = proc_open_root(tid);
    if (root < 0 && before)
        root = fcntl(before->root, F_DUPFD_CLOEXEC, 0);
    return create(files, pid, root);
}

struct address_space *address_space_fork(const struct address_space *parent, int pid)
{
    struct address_space *space =
        create(parent->files, pid, fcntl(parent->root, F_DUPFD_CLOEXEC, 0));
    space->initial_stack_pointer = parent->initial_stack_pointer;
    g_array_append_vals(space->code, parent->code->data, parent->code->len);
    for (guint i = 0; i < space->code->len; i++)
        code_file_acquire(code_at_index(space, i)->file);
    return space;
}

void address_space_destroy(struct address_space *space)
{
    g_array_unref(space->code);
    g_hash_table_unref(space->windows);
    if (space->root >= 0)
        close(space->root);
    if (space->memory >= 0)
        close(space->memory);
    g_free(space);
}

/* Of the first code that ends above `address`. */
static guint index_from(const struct address_space *space, uint64_t address)
{
    return PARTITION_POINT(i, space->code->len, code_at_index(space, i)->end <= address);
}

static const mapped_code *code_at(const struct address_space *space, uint64_t address)
{
    guint index = index_from(space, address);
    bool found = index < space->code->len && code_at_index(space, index)->start <= address;
    return found ? code_at_index(space, index) : NULL;
}

bool address_space_has_code(const struct address_space *space, uint64_t address)
{
    return code_at(space, address);
}

/* Returns the index of the first code from `address` on. */
static guint split_at(struct address_space *space, uint64_t address)
{
    guint index = index_from(space, address);
    if (index == space->code->len || code_at_index(space, index)->start >= address)
        return index;
    mapped_code upper = *code_at_index(space, index);
    code_at_index(space, index)->end = upper.start = address;
    code_file_acquire(upper.file);
    g_array_insert_val(space->code, index + 1, upper);
    return index + 1;
}

/* A JIT maps its code page by page. */
static void join_with_next(struct address_space *space, guint index)
{
    if (index >= space->code->len - 1)
        return;
    mapped_code *code = code_at_index(space, index);
    if (!code[0].file && !code[1].file && code[0].end == code[1].start) {
        code[0].end = code[1].end;
        g_array_remove_index(space->code, index + 1);
    }
}

recording_ref address_space_map(struct address_space *space, int tid, const struct mapping *mapping)
{
    if (mapping->start >= mapping->end)
        return 0;
    mapped_code code = {mapping->start, mapping->end,
                        .file = code_file_of(space->files, tid, space->root, mapping)};
    if (code.file && !image_find_bias(code.file->image, code.start, code.end - code.start,
                                      mapping->offset, &code.bias))
        g_clear_pointer(&code.file, code_file_release);
    guint first = split_at(space, code.start), last = split_at(space, code.end);
    if (last > first)
        g_array_remove_range(space->code, first, last - first);
    g_array_insert_val(space->code, first, code);
    join_with_next(space, first);
    join_with_next(space, first - 1);
    return code.file ? code.file->module : 0;
}

recording_ref address_space_read(struct address_space *space, int tid)
{
    g_autofree char *text = proc_read(tid, "maps", NULL);
    g_autofree char *program_link = g_strdup_printf("/proc/%d/exe", tid);
    g_autofree char *program_path = g_file_read_link(program_link, NULL);
    recording_ref program = 0;
    struct mapping mapping;
    for (char *rest = text; proc_next_mapping(&rest, &mapping);) {
        recording_ref module =
            mapping.permissions[2] == 'x' ? address_space_map(space, tid, &mapping) : 0;
        if (module && g_strcmp0(mapping.path, program_path) == 0)
            program = module;
    }
    return program;
}

size_t address_space_peek(struct address_space *space, int tid, uint64_t address, void *bytes,
                          size_t size)
{
    if (space->memory < 0) {
        g_autofree char *path = g_strdup_printf("/proc/%d/mem", tid);
        space->memory = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t got = pread(space->memory, bytes, size, (off_t)address);
    return MAX(got, 0);
}

struct outside_walk {
    struct address_space *space;
    const struct stack_copy *copy;
    const mapped_code *met[FILES_PER_WALK];
    unsigned met_count;
    uint64_t missed; /* an address on the stack that was needed but not copied, or 0 */
};

static const void *read_generated_code(struct outside_walk *walk, uint64_t address, size_t size)
{
    struct address_space *space = walk->space;
    uint64_t offset = address % PAGE_BYTES, page = address - offset;
    struct window *window = g_hash_table_lookup(space->windows, GSIZE_TO_POINTER(page));
    if (!window) {
        if (g_hash_table_size(space->windows) >= 2 * MOST_WINDOWS)
            return NULL;
        window = g_new(struct window, 1);
        window->size =
            address_space_peek(space, walk->copy->tid, page, window->bytes, sizeof window->bytes);
        g_hash_table_insert(space->windows, GSIZE_TO_POINTER(page), window);
    }
    return offset + size <= window->size ? window->bytes + offset : NULL;
}

/* The stack is never read from the process, where it has moved on since the sample. */
static const void *read_memory(void *context, uintptr_t address, size_t size)
{
    struct outside_walk *walk = context;
    const mapped_code *code = code_at(walk->space, address);
    if (code && !code->file)
        return read_generated_code(walk, address, size);
    const void *bytes = code ? image_read(code->file->image, address - code->bias, size) : NULL;
    /* The kernel reports only mappings of code, so tables are found by the code that they serve. */
    for (unsigned i = walk->met_count; !bytes && i-- > 0;)
        bytes = image_read(walk->met[i]->file->image, address - walk->met[i]->bias, size);
    uint64_t above = address - walk->copy->registers.value[FRAME_SP];
    if (!bytes && !walk->missed && above < walk->copy->size + LARGEST_FRAME)
        walk->missed = address + size - 1;
    return bytes;
}

static void find_object(void *context, uintptr_t address, struct code_object *object)
{
    struct outside_walk *walk = context;
    struct address_space *space = walk->space;
    const mapped_code *code = code_at(space, address);
    if (!code || !code->file) {
        if (!space->anonymous)
            space->anonymous = code_files_add_anonymous(space->files, space->pid, walk->copy->tid);
        *object = (struct code_object){.module = space->anonymous};
        return;
    }
    unsigned known = 0;
    while (known < walk->met_count && walk->met[known] != code)
        known++;
    if (known == walk->met_count && known < FILES_PER_WALK)
        walk->met[walk->met_count++] = code;
    uint64_t index = code->file->image->unwind_index;
    uint64_t hash = mix_hash(mix_hash(code->file->fingerprint, code->start), code->bias);
    *object = (struct code_object){.start = code->start,
                                   .end = code->end,
                                   .bias = code->bias,
                                   .unwind_index = index ? index + code->bias : 0,
                                   .debug_frame = code->file->image->debug_frame,
                                   .fingerprint = hash | 1,
                                   .module = code->file->module};
}

static uint32_t gap_module(void *context)
{
    return writer_add_gap_module(((struct outside_walk *)context)->space->files->writer);
}

/* The kernel's copy stops at a page that was never touched, as in a large buffer. Reading that page
 * gives it the shared page of zeros, which costs the process nothing and lets later copies pass. */
static void bridge_untouched_pages(struct address_space *space, const struct stack_copy *copy,
                                   uint64_t needed)
{
    uint64_t bottom = copy->registers.value[FRAME_SP];
    if (copy->size >= copy->room || needed - bottom >= copy->room)
        return;
    for (uint64_t at = bottom + copy->size; at / PAGE_BYTES <= needed / PAGE_BYTES;
         at += PAGE_BYTES)
        if (!address_space_peek(space, copy->tid, at, &(char){0}, 1))
            return;
}

/* No stack is near it. */
#define UNKNOWN_STACK (UINT64_MAX / 2)

/* The loader's has no table, and a short process is gone before its first stack pointer is known.
 */
static bool is_entry_point(const struct outside_walk *walk, struct frame frame)
{
    for (unsigned i = 0; i < walk->met_count; i++) {
        const struct code_file *file = walk->met[i]->file;
        if (file->module == frame.module && file->image->entry &&
            frame.address - file->image->entry < LONGEST_ENTRY_POINT)
            return true;
    }
    return false;
}

struct walk_result address_space_walk(struct address_space *space, struct walker *walker,
                                      const struct stack_copy *copy,
                                      struct frame frames[UNWIND_MAX_FRAMES])
{
    static const struct target_ops ops = {
        .read = read_memory, .find_object = find_object, .gap_module = gap_module};
    if (copy->time_ns - space->windows_read_ns > WINDOW_LIFE_NS ||
        g_hash_table_size(space->windows) > MOST_WINDOWS) {
        g_hash_table_remove_all(space->windows);
        space->windows_read_ns = copy->time_ns;
    }
    /* The kernel tells of an exec before it has laid out the new stack. */
    struct proc_stat stat;
    if (!space->initial_stack_pointer)
        space->initial_stack_pointer =
            proc_read_stat(space->pid, copy->tid, &stat) && stat.initial_stack_pointer
                ? stat.initial_stack_pointer
                : UNKNOWN_STACK;
    struct outside_walk walk;
    walk.space = space;
    walk.copy = copy;
    walk.met_count = 0;
    walk.missed = 0;
    struct registers registers = copy->registers;
    uint64_t bottom = registers.value[FRAME_SP];
    const struct target target = {.ops = &ops,
                                  .context = &walk,
                                  .stack_low = bottom,
                                  .stack_high = bottom + copy->size,
                                  .stack_bytes = copy->bytes,
                                  .initial_stack_pointer = space->initial_stack_pointer};
    struct walk_result result;
    result.end = unwind(walker, &target, &registers, frames, &result.count);
    if (result.end == WALK_NO_TABLE && is_entry_point(&walk, frames[result.count - 1]))
        result.end = WALK_COMPLETE;
    if (result.end != WALK_COMPLETE && walk.missed) {
        result.end = WALK_COPY_ENDED;
        bridge_untouched_pages(space, copy, walk.missed);
    }
    result.stack_used = MIN(registers.value[FRAME_SP] - bottom, copy->size);
    return result;
}
