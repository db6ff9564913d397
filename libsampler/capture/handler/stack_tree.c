#include "capture/handler/stack_tree.h"

#include "capture/handler/hash.h"

#include <sys/mman.h>

enum { BUCKETS = 1 << 15, WAYS = 4, LOOKED_AHEAD = 6 };

/* Finds a node by a 64-bit hash of its whole path from the root, so that a stack costs one look for
 * each of its new frames, however deep it is. A miss merely repeats a node. `check` repeats half of
 * the hash above the ref, which exposes an entry that two writers have mixed. */
static struct entry {
    uint64_t path, check;
} node_index[BUCKETS][WAYS] __attribute__((aligned(PAGE_BYTES)));

void stack_tree_release_index(void)
{
    KERNEL(SYS_madvise, node_index, sizeof node_index, MADV_DONTNEED);
}

static recording_ref find(uint64_t path)
{
    const struct entry *bucket = node_index[path % BUCKETS];
    for (int way = 0; way < WAYS; way++) {
        uint64_t check = __atomic_load_n(&bucket[way].check, __ATOMIC_ACQUIRE);
        if (check >> 32 == path >> 32 &&
            __atomic_load_n(&bucket[way].path, __ATOMIC_RELAXED) == path)
            return (recording_ref)check;
    }
    return 0;
}

static void remember(uint64_t path, recording_ref node)
{
    struct entry *bucket = node_index[path % BUCKETS];
    unsigned way = 0;
    while (way < WAYS && __atomic_load_n(&bucket[way].check, __ATOMIC_RELAXED))
        way++;
    way = way < WAYS ? way : node % WAYS;
    __atomic_store_n(&bucket[way].path, path, __ATOMIC_RELAXED);
    __atomic_store_n(&bucket[way].check, path >> 32 << 32 | node, __ATOMIC_RELEASE);
}

struct stack stack_tree_add(struct appender *nodes, const struct walk *walk, recording_ref owner)
{
    /* Nodes are not shared between generations, or with a fork child's own recording. */
    uint32_t generation = current_generation(), missing = 0;
    uint64_t paths[STACK_MAX_FRAMES + 1], path = mix_hash(sampler.recording->id, generation);
    for (uint32_t i = walk->count; i-- > 0;)
        paths[i] = path =
            mix_hash(path, mix_hash(0, walk->frames[i].module) + walk->frames[i].address);

    for (uint32_t i = 0; i < LOOKED_AHEAD && i < walk->count; i++)
        __builtin_prefetch(node_index[paths[i] % BUCKETS]);
    recording_ref parent = 0;
    while (missing < walk->count && !(parent = find(paths[missing])))
        missing++;

    for (; missing > 0; missing--) {
        const struct frame *frame = &walk->frames[missing - 1];
        struct node_record *node =
            frame->module ? appender_reserve(nodes, BLOCK_NODES, sizeof *node, owner) : NULL;
        if (!node)
            break;
        *node =
            (struct node_record){frame->address, parent, frame->module, .generation = generation};
        appender_commit(nodes);
        parent = recording_ref_of(sampler.recording, node);
        remember(paths[missing - 1], parent);
    }
    return (struct stack){.node = parent, .whole = missing == 0, .end = walk->end};
}
