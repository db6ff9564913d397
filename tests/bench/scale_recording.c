/* Blows a real profile up into a raw recording of any size, with the same code and the same depths.
 *
 *     scale_recording IN OUT SAMPLES PROCESSES THREADS SEED
 *
 * Most samples repeat an earlier stack. A new one branches off an earlier stack's caller, with the
 * last few calls of some other real stack, so the distinct stacks keep growing with the samples. */
#include "tests/unit/support/recording_builder.h"

#include <math.h>

enum { NEW_CALLS = 3, SAMPLES_PER_NEW_STACK = 10, SAMPLES_PER_REPEAT = 4 };

struct scaling {
    const struct profile *real;
    struct recording_header *recording;
    GRand *random;
    struct module_block **modules; /* by the real profile's index */
    struct nodes_block *nodes;
    GPtrArray *stacks; /* of struct node_record */
};

struct scaled_thread {
    struct thread_block *thread;
    struct samples_block *samples;
    uint64_t time_ns;
};

static uint32_t below(struct scaling *scaling, uint32_t limit)
{
    return g_rand_int_range(scaling->random, 0, limit);
}

static void copy_modules(struct scaling *scaling)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(scaling->real, module); i++) {
        const struct profile_module *real = PROFILE_AT(scaling->real, module, i);
        struct module_block *module = built_module(scaling->recording, real->path);
        module->kind = real->kind;
        module->is_executable = real->is_executable;
        module->file_size = real->file_size;
        module->file_mtime_ns = real->file_mtime_ns;
        for (const char *hex = real->build_id; hex && *hex; hex += 2)
            module->build_id[module->build_id_size++] =
                g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
        scaling->modules[i] = module;
    }
}

static struct node_record *add_node(struct scaling *scaling, const struct node_record *parent,
                                    const struct module_block *module, uint64_t address)
{
    if (!scaling->nodes || scaling->nodes->block.count == BLOCK_MAX_SIZE / RECORDING_REF_UNIT - 1)
        scaling->nodes = built_block(scaling->recording, BLOCK_NODES, BLOCK_MAX_SIZE, NULL);
    return built_node(scaling->recording, scaling->nodes, parent, module, address);
}

static struct node_record *add_call(struct scaling *scaling, const struct node_record *parent,
                                    uint32_t real_node)
{
    const struct profile_location *location =
        PROFILE_AT(scaling->real, location, PROFILE_AT(scaling->real, node, real_node)->location);
    return add_node(scaling, parent, scaling->modules[location->module], location->address);
}

static void copy_stacks(struct scaling *scaling)
{
    const struct profile *real = scaling->real;
    g_autofree struct node_record **copies =
        g_new0(struct node_record *, PROFILE_COUNT(real, node));
    for (uint32_t i = 0; i < PROFILE_COUNT(real, node); i++) {
        uint32_t parent = PROFILE_AT(real, node, i)->parent;
        copies[i] = add_call(scaling, parent == NO_INDEX ? NULL : copies[parent], i);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(real, trace); i++)
        g_ptr_array_add(scaling->stacks, copies[PROFILE_AT(real, trace, i)->node]);
}

static struct node_record *new_stack(struct scaling *scaling)
{
    const struct profile *real = scaling->real;
    struct node_record *node = scaling->stacks->pdata[below(scaling, scaling->stacks->len)];
    uint32_t calls[NEW_CALLS], count = 0;
    uint32_t donor = PROFILE_AT(real, trace, below(scaling, PROFILE_COUNT(real, trace)))->node;
    for (; count < NEW_CALLS && donor != NO_INDEX && node->parent; count++) {
        calls[count] = donor;
        donor = PROFILE_AT(real, node, donor)->parent;
        node = recording_at(scaling->recording, node->parent);
    }
    while (count)
        node = add_call(scaling, node, calls[--count]);
    g_ptr_array_add(scaling->stacks, node);
    return node;
}

/* As in real programs, a few stacks take most of the samples. */
static struct node_record *earlier_stack(struct scaling *scaling)
{
    double uniform = g_rand_double(scaling->random);
    return scaling->stacks->pdata[(size_t)pow(scaling->stacks->len, uniform) - 1];
}

static struct node_record *record_again(struct scaling *scaling, struct node_record *node,
                                        int calls)
{
    if (!calls || !node->parent)
        return node;
    struct recording_header *recording = scaling->recording;
    return add_node(scaling,
                    record_again(scaling, recording_at(recording, node->parent), calls - 1),
                    recording_at(recording, node->module), node->address);
}

static struct node_record *next_stack(struct scaling *scaling)
{
    if (!below(scaling, SAMPLES_PER_NEW_STACK))
        return new_stack(scaling);
    return record_again(scaling, earlier_stack(scaling),
                        below(scaling, SAMPLES_PER_REPEAT) ? 0 : NEW_CALLS);
}

static void add_sample(struct scaling *scaling, struct scaled_thread *writer,
                       struct node_record *stack)
{
    const struct block *block = writer->samples ? &writer->samples->block : NULL;
    if (!block || block->count == (block->size - sizeof *block) / sizeof(struct sample_record))
        writer->samples = built_block(scaling->recording, BLOCK_SAMPLES,
                                      block ? MIN(2 * block->size, BLOCK_MAX_SIZE) : BLOCK_MIN_SIZE,
                                      writer->thread);
    uint64_t weight = MS * 3 / 4 + below(scaling, MS / 2);
    writer->time_ns += weight;
    writer->thread->cpu_ns[0] += weight;
    built_sample(scaling->recording, writer->samples, stack, writer->time_ns)->weight = weight;
}

static struct scaled_thread *add_threads(struct scaling *scaling, uint32_t processes, uint32_t each)
{
    struct scaled_thread *writers = g_new0(struct scaled_thread, processes * each);
    struct process_block *process = NULL;
    for (uint32_t i = 0; i < processes * each; i++) {
        if (i % each == 0)
            process = built_process(scaling->recording, 1000 + i, RECORDING_START_NS, "scaled");
        writers[i].thread = built_thread(scaling->recording, process, 1000 + i);
        writers[i].time_ns = RECORDING_START_NS;
    }
    return writers;
}

int main(int count, char **words)
{
    g_autoptr(Profile) real = count == 7 ? profile_load(words[1], NULL, NULL) : NULL;
    if (!real || !PROFILE_COUNT(real, trace))
        return 2;
    size_t samples = strtoul(words[3], NULL, 10), processes = strtoul(words[4], NULL, 10);
    size_t threads = strtoul(words[5], NULL, 10);
    size_t capacity =
        (64 << 20) + samples * 2 * (sizeof(struct sample_record) + sizeof(struct node_record));
    g_autofree struct recording_header *recording = built_recording(SAMPLING_CPU, capacity);
    recording->id = strtoul(words[6], NULL, 10);
    g_autoptr(GRand) random = g_rand_new_with_seed(recording->id);
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();
    g_autofree struct module_block **modules =
        g_new0(struct module_block *, PROFILE_COUNT(real, module));
    struct scaling scaling = {real, recording, random, modules, .stacks = stacks};
    copy_modules(&scaling);
    copy_stacks(&scaling);
    g_autofree struct scaled_thread *writers = add_threads(&scaling, processes, threads);
    for (size_t i = 0; i < samples; i++)
        add_sample(&scaling, &writers[i % (processes * threads)], next_stack(&scaling));
    recording->committed = recording->used;
    return !g_file_set_contents_full(words[2], (char *)recording, recording->used,
                                     G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}
