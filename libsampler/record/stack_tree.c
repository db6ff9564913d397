#include "record/stack_tree.h"

#include "format/hash.h"

#include <sys/mman.h>

enum { LOOKED_AHEAD = 6 };

void stack_tree_release_index(const struct writer *writer)
{
    writer->advise(writer->node_index, sizeof *writer->node_index, MADV_DONTNEED);
}

static struct node_entry *bucket_of(const struct writer *writer, uint64_t path)
{
    return writer->node_index->buckets[path % NODE_BUCKETS];
}

static recording_ref find(const struct writer *writer, uint64_t path)
{
    const struct node_entry *bucket = bucket_of(writer, path);
    for (int way = 0; way < NODE_WAYS; way++) {
        uint64_t check = __atomic_load_n(&bucket[way].check, __ATOMIC_ACQUIRE);
        if (check >> 32 == path >> 32 &&
            __atomic_load_n(&bucket[way].path, __ATOMIC_RELAXED) == path)
            return (recording_ref)check;
    }
    return 0;
}

static void remember(const struct writer *writer, uint64_t path, recording_ref node)
{
    struct node_entry *bucket = bucket_of(writer, path);
    unsigned way = 0;
    while (way < NODE_WAYS && __atomic_load_n(&bucket[way].check, __ATOMIC_RELAXED))
        way++;
    way = way < NODE_WAYS ? way : node % NODE_WAYS;
    __atomic_store_n(&bucket[way].path, path, __ATOMIC_RELAXED);
    __atomic_store_n(&bucket[way].check, path >> 32 << 32 | node, __ATOMIC_RELEASE);
}

struct stack stack_tree_add(struct thread_writer *thread, const struct frame *frames,
                            uint32_t count, enum walk_end end)
{
    const struct writer *writer = thread->writer;
    /* Nodes are not shared between generations, or with a fork child's own recording. */
    uint32_t generation = writer_generation(writer), missing = 0;
    uint64_t paths[STACK_MAX_FRAMES + 1], path = mix_hash(writer->recording->id, generation);
    for (uint32_t i = count; i-- > 0;)
        paths[i] = path = mix_hash(path, mix_hash(0, frames[i].module) + frames[i].address);

    for (uint32_t i = 0; i < LOOKED_AHEAD && i < count; i++)
        __builtin_prefetch(bucket_of(writer, paths[i]));
    recording_ref parent = 0;
    while (missing < count && !(parent = find(writer, paths[missing])))
        missing++;

    for (; missing > 0; missing--) {
        const struct frame *frame = &frames[missing - 1];
        struct node_record *node =
            frame->module
                ? appender_reserve(writer, &thread->nodes, BLOCK_NODES, sizeof *node, thread->ref)
                : NULL;
        if (!node)
            break;
        *node =
            (struct node_record){frame->address, parent, frame->module, .generation = generation};
        appender_commit(&thread->nodes);
        parent = recording_ref_of(writer->recording, node);
        remember(writer, paths[missing - 1], parent);
    }
    return (struct stack){.node = parent, .whole = missing == 0, .end = end};
}
