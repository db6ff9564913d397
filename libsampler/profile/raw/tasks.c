/* The processes, threads and launches of a raw recording. */
#include "format/active_clock.h"
#include "profile/compare.h"
#include "profile/raw/reader.h"

/* How long a live recording's launch may wait for its answer before it counts as unsampled. */
#define LAUNCH_GRACE_NS UINT64_C(1000000000)
enum { SEQUENCE_ATTEMPTS = 100 };

static struct raw_process *process_at(const struct raw_reader *reader, uint32_t index)
{
    return &g_array_index(reader->processes, struct raw_process, index);
}

static struct raw_thread *thread_at(const struct raw_reader *reader, uint32_t index)
{
    return &g_array_index(reader->threads, struct raw_thread, index);
}

static void copy_process(struct raw_reader *reader, const struct raw_block *block)
{
    struct raw_process process = {.block = *block, .row = NO_INDEX};
    if (!raw_copy_block(reader, block->ref, BLOCK_PROCESS, &process.record, sizeof process.record))
        return;
    process.end_ns = process.record.end_ns;
    reader->targets[block->ref].row_after = g_array_append_val(reader->processes, process)->len;
}

/* A wait that keeps changing under us is a short one, and one that was left half written belongs
 * to a thread that died in the act: neither has any length to speak of. */
static bool copy_thread_record(const struct raw_reader *reader, recording_ref ref,
                               struct thread_block *record)
{
    const struct thread_block *shared = cursor_peek(&reader->file, raw_offset(ref), sizeof *shared);
    if (!shared)
        return false;
    for (int attempt = 0; attempt < SEQUENCE_ATTEMPTS; attempt++) {
        uint32_t sequence = __atomic_load_n(&shared->wait_sequence, __ATOMIC_ACQUIRE);
        *record = *shared;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (!(sequence & 1) &&
            sequence == __atomic_load_n(&shared->wait_sequence, __ATOMIC_RELAXED))
            return true;
    }
    record->wait_stack = 0;
    return true;
}

static void copy_thread(struct raw_reader *reader, const struct raw_block *block)
{
    const struct raw_target *owner = raw_target(reader, block->head.owner, BLOCK_PROCESS);
    struct raw_thread thread = {.ref = block->ref, .row = NO_INDEX};
    if (!owner || !owner->row_after || !copy_thread_record(reader, block->ref, &thread.record))
        return;
    thread.process = owner->row_after - 1;
    reader->targets[block->ref].row_after = g_array_append_val(reader->threads, thread)->len;
}

void raw_copy_tasks(struct raw_reader *reader)
{
    const struct raw_block *blocks = (const struct raw_block *)reader->blocks->data;
    for (uint32_t i = 0; i < reader->blocks->len; i++)
        if (blocks[i].head.kind == BLOCK_PROCESS)
            copy_process(reader, &blocks[i]);
    for (uint32_t i = 0; i < reader->blocks->len; i++)
        if (blocks[i].head.kind == BLOCK_THREAD)
            copy_thread(reader, &blocks[i]);
}

/* As it would be typed to a shell. */
static void append_word(GString *command, const char *word)
{
    bool plain = *word && !strpbrk(word, " \t\n\"'\\$`|&;<>()*?[]{}#~!");
    g_autofree char *quoted = plain ? NULL : g_shell_quote(word);
    g_string_append(command, command->len ? " " : "");
    g_string_append(command, plain ? word : quoted);
}

static const char *command_of(struct raw_reader *reader, const struct raw_process *process)
{
    struct cursor shared =
        raw_records(reader, &process->block, offsetof(struct process_block, arguments), 1);
    g_autoptr(GString) words = g_string_new_len((const char *)shared.data, shared.size);
    g_autoptr(GString) command = g_string_new(NULL);
    for (size_t at = 0; at < words->len; at += strlen(words->str + at) + 1)
        append_word(command, words->str + at);
    return profile_intern(reader->profile, command->str);
}

static enum obstacle known_obstacle(uint8_t stored)
{
    return stored < OBSTACLES ? stored : OBSTACLE_NONE;
}

static uint32_t row_of_process(struct raw_reader *reader, struct raw_process *process)
{
    if (process->row != NO_INDEX)
        return process->row;
    g_autofree char *name = g_strndup(process->record.name, THREAD_NAME_SIZE);
    struct profile_process row = {.pid = process->record.pid,
                                  .parent_pid = process->record.parent_pid,
                                  .name = name,
                                  .command = command_of(reader, process),
                                  .executable = raw_module(reader, process->record.executable),
                                  .obstacle = known_obstacle(process->record.obstacle),
                                  .sandboxed = process->record.sandboxed};
    if (row.executable != NO_INDEX)
        PROFILE_AT(reader->profile, module, row.executable)->is_executable = true;
    return process->row = profile_add_process(reader->profile, &row);
}

static void add_thread(struct raw_reader *reader, struct raw_thread *thread)
{
    const struct thread_block *record = &thread->record;
    g_autofree char *name = g_strndup(record->name, THREAD_NAME_SIZE);
    uint64_t end_ns = thread->end_ns ? MAX(thread->end_ns, record->start_ns) : reader->end_ns;
    struct profile_thread row = {.process =
                                     row_of_process(reader, process_at(reader, thread->process)),
                                 .tid = record->tid,
                                 .name = name,
                                 .start_ns = raw_time(reader, record->start_ns),
                                 .end_ns = raw_time(reader, end_ns),
                                 .cpu_ns = record->cpu_ns[reader->generation & 1],
                                 .precise = record->precise,
                                 .no_timer = record->no_timer};
    thread->row = profile_add_thread(reader->profile, &row);
}

struct raw_thread *raw_thread(struct raw_reader *reader, recording_ref ref)
{
    const struct raw_target *target = raw_target(reader, ref, BLOCK_THREAD);
    if (!target || !target->row_after)
        return NULL;
    struct raw_thread *thread = thread_at(reader, target->row_after - 1);
    if (thread->row == NO_INDEX)
        add_thread(reader, thread);
    return thread;
}

/* A start of a process image, an attempt at one, or word that its pid is free again. */
struct beginning {
    int32_t pid;
    uint64_t time_ns;
    struct raw_process *process;    /* or */
    const struct raw_block *launch; /* with a pid */
    uint8_t obstacle;
};

static int compare_beginnings(const void *left, const void *right)
{
    const struct beginning *a = left, *b = right;
    int order = ASCENDING(a->pid, b->pid) ?: ASCENDING(a->time_ns, b->time_ns);
    return order ?: (b->launch != NULL) - (a->launch != NULL);
}

static GArray *list_beginnings(const struct raw_reader *reader)
{
    GArray *list = g_array_new(false, false, sizeof(struct beginning));
    for (uint32_t i = 0; i < reader->processes->len; i++) {
        struct raw_process *process = process_at(reader, i);
        struct beginning entry = {process->record.pid, process->record.start_ns, process, NULL, 0};
        g_array_append_val(list, entry);
    }
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        const struct raw_block *block = &g_array_index(reader->blocks, struct raw_block, i);
        struct launch_block record;
        if (!raw_copy_block(reader, block->ref, BLOCK_LAUNCH, &record, sizeof record) ||
            !record.pid)
            continue;
        struct beginning entry = {record.pid, record.time_ns, NULL, block, record.obstacle};
        g_array_append_val(list, entry);
    }
    g_array_sort(list, compare_beginnings);
    return list;
}

static const char *launched_path(struct raw_reader *reader, const struct raw_block *launch)
{
    struct cursor text = raw_records(reader, launch, offsetof(struct launch_block, path), 1);
    g_autofree char *path = g_strndup(text.size ? (const char *)text.data : "", text.size);
    return profile_intern(reader->profile, path);
}

static void add_unsampled(struct raw_reader *reader, const struct beginning *launch)
{
    const char *path = launched_path(reader, launch->launch);
    g_autofree char *name = g_path_get_basename(path);
    struct profile_process row = {.pid = MAX(launch->pid, 0),
                                  .obstacle = known_obstacle(launch->obstacle),
                                  .name = name,
                                  .command = path,
                                  .executable = NO_INDEX,
                                  .unsampled = true};
    const struct raw_target *owner = raw_target(reader, launch->launch->head.owner, BLOCK_PROCESS);
    if (owner && owner->row_after) {
        const struct process_block *launcher = &process_at(reader, owner->row_after - 1)->record;
        row.parent_pid = launcher->pid == launch->pid ? launcher->parent_pid : launcher->pid;
    }
    profile_add_process(reader->profile, &row);
}

/* An image has ended by the time that its pid next begins anything. In other pid namespaces, a fork
 * may well take the pid of a living process. */
static void end_replaced_processes(const GArray *list)
{
    const struct beginning *entries = (const struct beginning *)list->data;
    for (uint32_t i = 0; i + 1 < list->len; i++) {
        struct raw_process *process = entries[i].process;
        const struct beginning *next = &entries[i + 1];
        if (!process || next->pid != entries[i].pid)
            continue;
        bool foreign =
            process->record.foreign_pids || (next->process && next->process->record.foreign_pids);
        if (foreign && (process->end_ns || (next->process && next->process->record.forked)))
            continue;
        process->end_ns = process->end_ns ? MIN(process->end_ns, next->time_ns) : next->time_ns;
    }
}

static void add_unanswered_launches(struct raw_reader *reader, const GArray *list)
{
    const struct beginning *entries = (const struct beginning *)list->data;
    bool answered = false;
    for (uint32_t i = list->len; i--;) {
        const struct beginning *entry = &entries[i];
        if (i + 1 < list->len && entries[i + 1].pid != entry->pid)
            answered = false;
        if (entry->process) {
            answered |= !entry->process->record.forked;
            continue;
        }
        if (!entry->launch->head.count) {
            answered = false; /* a death: what follows is another process */
            continue;
        }
        bool in_generation = entry->time_ns >= reader->start_ns && entry->time_ns <= reader->end_ns;
        bool may_yet_answer =
            raw_is_snapshot(reader) && reader->end_ns - entry->time_ns < LAUNCH_GRACE_NS;
        if (!answered && in_generation && !may_yet_answer)
            add_unsampled(reader, entry);
    }
}

static bool lived_in_generation(const struct raw_reader *reader, uint64_t start_ns, uint64_t end_ns)
{
    return start_ns <= reader->end_ns && (!end_ns || end_ns >= reader->start_ns);
}

void raw_add_tasks(struct raw_reader *reader)
{
    g_autoptr(GArray) beginnings = list_beginnings(reader);
    end_replaced_processes(beginnings);
    for (uint32_t i = 0; i < reader->processes->len; i++) {
        struct raw_process *process = process_at(reader, i);
        if (lived_in_generation(reader, process->record.start_ns, process->end_ns))
            row_of_process(reader, process);
    }
    for (uint32_t i = 0; i < reader->threads->len; i++) {
        struct raw_thread *thread = thread_at(reader, i);
        uint64_t own_end_ns = thread->record.end_ns;
        thread->end_ns = own_end_ns ? own_end_ns : process_at(reader, thread->process)->end_ns;
        if (lived_in_generation(reader, thread->record.start_ns, thread->end_ns))
            add_thread(reader, thread);
    }
    add_unanswered_launches(reader, beginnings);
}

const char *raw_command(struct raw_reader *reader)
{
    const struct raw_process *first = NULL;
    for (uint32_t i = 0; i < reader->processes->len; i++)
        if (!first || process_at(reader, i)->record.start_ns < first->record.start_ns)
            first = process_at(reader, i);
    if (first)
        return command_of(reader, first);
    const struct profile *profile = reader->profile;
    return PROFILE_COUNT(profile, process) ? PROFILE_AT(profile, process, 0)->command : NULL;
}

static uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

/* A process's own clock also covers threads never seen, but is not read at a sudden death. The
 * time of the whole tree also covers exits, and programs that ran unsampled. */
uint64_t raw_cpu_time(const struct raw_reader *reader)
{
    const struct profile *profile = reader->profile;
    g_autofree uint64_t *of_threads = g_new0(uint64_t, PROFILE_COUNT(profile, process));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        of_threads[thread->process] = add_saturating(of_threads[thread->process], thread->cpu_ns);
    }
    uint64_t total_ns = 0;
    for (uint32_t i = 0; i < reader->processes->len; i++) {
        const struct raw_process *process = process_at(reader, i);
        uint64_t own_ns = process->record.cpu_ns[reader->generation & 1];
        if (process->row != NO_INDEX)
            total_ns = add_saturating(total_ns, MAX(own_ns, of_threads[process->row]));
    }
    const struct recording_header *header = &reader->header;
    bool has_tree_time = header->tree_cpu_ns > 0 && recording_covers_whole_run(header);
    return has_tree_time ? MAX(total_ns, (uint64_t)header->tree_cpu_ns) : total_ns;
}
