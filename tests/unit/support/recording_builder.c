#include "tests/unit/support/recording_builder.h"

#include "record/tasks.h"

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

static long do_nothing(void *start, size_t size, int advice)
{
    (void)start, (void)size, (void)advice;
    return 0;
}

struct writer built_writer(struct recording_header *recording)
{
    return (struct writer){recording, recording->capacity, .advise = do_nothing};
}

void *built_block(struct recording_header *recording, enum block_kind kind, uint32_t size,
                  const void *owner)
{
    const struct writer writer = built_writer(recording);
    struct block *block = block_allocate(&writer, size, writer_ref_of(&writer, owner));
    g_assert(block);
    block_close(block);
    block_publish(&writer, block, kind);
    return block;
}

struct module_block *built_module(struct recording_header *recording, const char *path)
{
    size_t size = strlen(path) + 1;
    struct module_block *module = built_block(recording, BLOCK_MODULE, sizeof *module + size, NULL);
    module->block.count = size;
    memcpy(module->path, path, size);
    return module;
}

struct process_block *built_process(struct recording_header *recording, int32_t pid,
                                    uint64_t start_ns, const char *command)
{
    const struct writer writer = built_writer(recording);
    struct process_block fields = {.pid = pid, .start_ns = start_ns};
    g_autofree char *arguments = g_strdelimit(g_strdup(command), " ", '\0');
    g_strlcpy(fields.name, arguments, sizeof fields.name);
    return writer_add_process(&writer, &fields, arguments, strlen(command) + 1);
}

struct thread_block *built_thread(struct recording_header *recording,
                                  const struct process_block *process, int32_t tid)
{
    const struct writer writer = built_writer(recording);
    struct thread_block fields = {.tid = tid, .start_ns = process->start_ns};
    memcpy(fields.name, process->name, sizeof fields.name);
    return writer_add_thread(&writer, writer_ref_of(&writer, process), &fields);
}

struct launch_block *built_launch(struct recording_header *recording,
                                  const struct process_block *launcher, int32_t pid,
                                  uint64_t time_ns, const char *path)
{
    const struct writer writer = built_writer(recording);
    return writer_add_launch(&writer, writer_ref_of(&writer, launcher), pid, time_ns, path,
                             strlen(path));
}

struct node_record *built_node(struct recording_header *recording, struct nodes_block *nodes,
                               const struct node_record *parent, const struct module_block *module,
                               uint64_t address)
{
    struct node_record *node = &nodes->nodes[nodes->block.count++];
    g_assert((char *)(node + 1) <= (char *)nodes + nodes->block.size);
    *node = (struct node_record){.address = address,
                                 .parent = parent ? recording_ref_of(recording, parent) : 0,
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
