#include "capture/handler/stack_tree.h"

#include "capture/handler/hash.h"

#include <sys/mman.h>

enum { BUCKETS = 1 << 15, WAYS = 8 };

/* Finds a node by its content. An entry is part of the hash above a ref, and only a hint: a hit is
 * checked against the node itself, and a miss merely repeats a node, so races do no harm. */
static uint64_t node_index[BUCKETS][WAYS] __attribute__((aligned(PAGE_BYTES)));

void stack_tree_reset(void)
{
    KERNEL(SYS_madvise, node_index, sizeof node_index, MADV_DONTNEED);
}

static bool is_node(recording_ref ref, const struct node_record *wanted)
{
    const struct node_record *node = record_at(ref, sizeof *node);
    return node && node->address == wanted->address && node->parent == wanted->parent &&
           node->module == wanted->module && node->generation == wanted->generation;
}

static recording_ref find_or_add(struct tree_writer *writer, const struct node_record *wanted,
                                 recording_ref owner)
{
    uint64_t hash = mix_hash(mix_hash(wanted->address, (uint64_t)wanted->generation << 48),
                             (uint64_t)wanted->parent << 32 | wanted->module);
    uint64_t *bucket = node_index[hash % BUCKETS], tag = hash >> 32;
    int way = 0;
    for (uint64_t entry; way < WAYS && (entry = __atomic_load_n(&bucket[way], __ATOMIC_ACQUIRE));
         way++) {
        if (entry >> 32 != tag || !is_node((recording_ref)entry, wanted))
            continue;
        /* What is used again moves forward, out of the half in which entries are replaced. */
        if (way > 0) {
            uint64_t displaced = __atomic_load_n(&bucket[way / 2], __ATOMIC_RELAXED);
            __atomic_store_n(&bucket[way / 2], entry, __ATOMIC_RELEASE);
            __atomic_store_n(&bucket[way], displaced, __ATOMIC_RELEASE);
        }
        return (recording_ref)entry;
    }

    struct node_record *node = appender_reserve(&writer->nodes, BLOCK_NODES, sizeof *node, owner);
    if (!node)
        return 0;
    *node = *wanted;
    appender_commit(&writer->nodes);
    recording_ref ref = recording_ref_of(sampler.recording, node);
    way = way < WAYS ? way : WAYS / 2 + (int)(tag % (WAYS / 2));
    __atomic_store_n(&bucket[way], tag << 32 | ref, __ATOMIC_RELEASE);
    return ref;
}

struct stack stack_tree_add(struct tree_writer *writer, const struct walk *walk,
                            recording_ref owner)
{
    uint32_t generation = current_generation(), depth = 0;
    uint32_t shared = writer->generation == generation ? writer->known_count : 0;
    const struct frame *outermost = &walk->frames[walk->count - 1];
    shared = shared < walk->count ? shared : walk->count;
    while (depth < shared && writer->known[depth].address == (outermost - depth)->address &&
           writer->known[depth].module == (outermost - depth)->module)
        depth++;

    recording_ref node = depth ? writer->known[depth - 1].node : 0;
    for (; depth < walk->count; depth++) {
        struct frame frame = *(outermost - depth);
        const struct node_record wanted = {.address = frame.address,
                                           .parent = node,
                                           .module = frame.module,
                                           .generation = generation};
        if (!frame.module || !(frame.node = find_or_add(writer, &wanted, owner)))
            break;
        writer->known[depth] = frame;
        node = frame.node;
    }
    writer->generation = generation;
    writer->known_count = depth;
    return (struct stack){.node = node, .whole = depth == walk->count, .end = walk->end};
}
