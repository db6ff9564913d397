#include "tests/unit/support/recording_builder.h"

struct recording_header *built_recording(enum sampling_clock clock, size_t capacity)
{
    struct recording_header *recording = g_malloc0(capacity);
    *recording = (struct recording_header){.prefix = {.version = FORMAT_VERSION, .kind = FILE_RAW},
                                           .id = 42,
                                           .capacity = capacity,
                                           .start_ns = RECORDING_START_NS,
                                           .start_unix_ns = 1700000000000 * MS,
                                           .rate_hz = 1000,
                                           .clock = clock,
                                           .rank = -1,
                                           .window_start_ns = RECORDING_START_NS,
                                           .window_end_ns = UINT64_MAX,
                                           .used = RECORDING_HEADER_SIZE,
                                           .committed = RECORDING_HEADER_SIZE,
                                           .totals = {{.start_ns = RECORDING_START_NS}},
                                           .host = "host",
                                           .directory = "/home/user"};
    memcpy(recording->prefix.magic, FORMAT_MAGIC, sizeof recording->prefix.magic);
    return recording;
}

static recording_ref ref_or_none(const struct recording_header *recording, const void *record)
{
    return record ? recording_ref_of(recording, record) : 0;
}

void *built_block(struct recording_header *recording, enum block_kind kind, uint32_t size,
                  const void *owner)
{
    g_assert(recording->used + size <= recording->capacity);
    struct block *block = recording_at(recording, recording->used / RECORDING_REF_UNIT);
    recording->committed = recording->used += size;
    *block = (struct block){.kind = kind,
                            .size = size,
                            .generation = recording->generation,
                            .owner = ref_or_none(recording, owner)};
    return block;
}

enum { TEXT_BLOCK_SIZE = 512, TEXT_ROOM = 256 };

struct module_block *built_module(struct recording_header *recording, const char *path)
{
    struct module_block *module = built_block(recording, BLOCK_MODULE, TEXT_BLOCK_SIZE, NULL);
    module->block.count = g_strlcpy(module->path, path, TEXT_ROOM) + 1;
    return module;
}

struct process_block *built_process(struct recording_header *recording, int32_t pid,
                                    uint64_t start_ns, const char *command)
{
    struct process_block *process = built_block(recording, BLOCK_PROCESS, TEXT_BLOCK_SIZE, NULL);
    process->pid = pid;
    process->start_ns = start_ns;
    process->block.count = g_strlcpy(process->arguments, command, TEXT_ROOM) + 1;
    for (char *space = process->arguments; (space = strchr(space, ' '));)
        *space++ = '\0';
    g_strlcpy(process->name, process->arguments, sizeof process->name);
    return process;
}

struct thread_block *built_thread(struct recording_header *recording,
                                  const struct process_block *process, int32_t tid)
{
    struct thread_block *thread = built_block(recording, BLOCK_THREAD, BLOCK_MIN_SIZE, process);
    thread->tid = tid;
    thread->start_ns = process->start_ns;
    memcpy(thread->name, process->name, sizeof thread->name);
    return thread;
}

struct launch_block *built_launch(struct recording_header *recording,
                                  const struct process_block *launcher, int32_t pid,
                                  uint64_t time_ns, const char *path)
{
    struct launch_block *launch = built_block(recording, BLOCK_LAUNCH, TEXT_BLOCK_SIZE, launcher);
    launch->pid = pid;
    launch->time_ns = time_ns;
    launch->block.count = g_strlcpy(launch->path, path, TEXT_ROOM) + 1;
    return launch;
}

struct node_record *built_node(struct recording_header *recording, struct nodes_block *nodes,
                               const struct node_record *parent, const struct module_block *module,
                               uint64_t address)
{
    struct node_record *node = &nodes->nodes[nodes->block.count++];
    g_assert((char *)(node + 1) <= (char *)nodes + nodes->block.size);
    *node = (struct node_record){.address = address,
                                 .parent = ref_or_none(recording, parent),
                                 .module = recording_ref_of(recording, module),
                                 .generation = recording->generation};
    return node;
}

struct sample_record *built_sample(struct recording_header *recording,
                                   struct samples_block *samples, const struct node_record *stack,
                                   uint64_t time_ns)
{
    struct sample_record *sample = &samples->samples[samples->block.count++];
    g_assert((char *)(sample + 1) <= (char *)samples + samples->block.size);
    *sample = (struct sample_record){
        .time_ns = time_ns, .weight = MS, .stack = recording_ref_of(recording, stack)};
    return sample;
}
