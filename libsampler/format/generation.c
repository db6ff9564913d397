#include "format/generation.h"

#include "format/active_clock.h"
#include "format/block_scan.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum { LONGEST_PINNED_STACK = STACK_MAX_FRAMES + 2 };

/* The profiled program can write anything here, so every ref and size is checked. */
struct sweep {
    struct recording_header *recording;
    uint64_t end;
    uint32_t ending; /* the generation that stays readable */
};

static void *record_at(const struct sweep *sweep, recording_ref ref)
{
    uint64_t offset = (uint64_t)ref * RECORDING_REF_UNIT;
    bool inside = offset >= RECORDING_HEADER_SIZE && offset + RECORDING_REF_UNIT <= sweep->end;
    return inside ? recording_at(sweep->recording, ref) : NULL;
}

static void *block_of_kind(const struct sweep *sweep, recording_ref ref, enum block_kind kind)
{
    struct block *block =
        ref % (BLOCK_MIN_SIZE / RECORDING_REF_UNIT) ? NULL : record_at(sweep, ref);
    return block && block->kind == kind ? block : NULL;
}

static void for_each_block(const struct sweep *sweep, enum block_kind kind,
                           void (*visit)(const struct sweep *, struct block *))
{
    struct block_scan scan = block_scan_start(sweep->recording, sweep->end);
    for (struct block *block; (block = block_scan_next(&scan, kind));)
        visit(sweep, block);
}

static void recycle(const struct sweep *sweep, struct block *block)
{
    __atomic_store_n(&block->kind, BLOCK_FREE, __ATOMIC_SEQ_CST);
    memset(block + 1, 0, block->size - sizeof *block);
    uint64_t *list = &sweep->recording->free_blocks[block_size_class(block->size)];
    uint64_t head = __atomic_load_n(list, __ATOMIC_RELAXED);
    do
        block->next = (recording_ref)head;
    while (!__atomic_compare_exchange_n(
        list, &head, free_list_head(head, recording_ref_of(sweep->recording, block)), false,
        __ATOMIC_RELEASE, __ATOMIC_RELAXED));
}

static bool ended_earlier(const struct sweep *sweep, uint64_t end_ns)
{
    return end_ns && end_ns < sweep->recording->totals[sweep->ending & 1].start_ns;
}

static bool process_is_gone(const struct sweep *sweep, recording_ref ref)
{
    const struct process_block *process = block_of_kind(sweep, ref, BLOCK_PROCESS);
    return !process || ended_earlier(sweep, process->end_ns);
}

static bool thread_is_gone(const struct sweep *sweep, recording_ref ref)
{
    const struct thread_block *thread = block_of_kind(sweep, ref, BLOCK_THREAD);
    return !thread || ended_earlier(sweep, thread->end_ns) ||
           process_is_gone(sweep, thread->block.owner);
}

static void visit_process(const struct sweep *sweep, struct block *block)
{
    struct process_block *process = (struct process_block *)block;
    process->cpu_ns[!(sweep->ending & 1)] = 0;
    /* A process that died suddenly could not say so. */
    if (!process->end_ns && !process->foreign_pids && kill(process->pid, 0) != 0 && errno == ESRCH)
        process->end_ns = sweep->recording->totals[!(sweep->ending & 1)].start_ns;
}

static void visit_thread(const struct sweep *sweep, struct block *block)
{
    struct thread_block *thread = (struct thread_block *)block;
    thread->cpu_ns[!(sweep->ending & 1)] = 0;
    if (thread_is_gone(sweep, recording_ref_of(sweep->recording, block)))
        return;
    struct node_record *node = record_at(sweep, thread->wait_stack);
    for (int depth = 0; node && depth < LONGEST_PINNED_STACK; depth++) {
        node->pinned = sweep->ending;
        node = record_at(sweep, node->parent);
    }
}

static bool is_outdated(const struct sweep *sweep, const struct block *block)
{
    return block->generation < sweep->ending && (!__atomic_load_n(&block->open, __ATOMIC_ACQUIRE) ||
                                                 thread_is_gone(sweep, block->owner));
}

static void recycle_if_outdated(const struct sweep *sweep, struct block *block)
{
    if (is_outdated(sweep, block))
        recycle(sweep, block);
}

/* What is live on the heap may have come from any earlier generation. */
static void recycle_with_process(const struct sweep *sweep, struct block *block)
{
    if (process_is_gone(sweep, block->owner))
        recycle(sweep, block);
}

static void recycle_unless_pinned(const struct sweep *sweep, struct block *block)
{
    if (block_of_kind(sweep, block->owner, BLOCK_PROCESS)) {
        recycle_with_process(sweep, block);
        return;
    }
    if (!is_outdated(sweep, block))
        return;
    /* A wait that ended in the generation before this one may still have used its old stack. */
    const struct node_record *nodes = ((struct nodes_block *)block)->nodes;
    for (size_t i = 0; i < (block->size - sizeof *block) / sizeof *nodes; i++)
        if (nodes[i].pinned && nodes[i].pinned + 1 >= sweep->ending)
            return;
    recycle(sweep, block);
}

static void recycle_thread(const struct sweep *sweep, struct block *block)
{
    if (thread_is_gone(sweep, recording_ref_of(sweep->recording, block)))
        recycle(sweep, block);
}

static void recycle_process(const struct sweep *sweep, struct block *block)
{
    if (process_is_gone(sweep, recording_ref_of(sweep->recording, block)))
        recycle(sweep, block);
}

bool recording_turn(struct recording_header *recording, uint64_t now_ns)
{
    if (__atomic_exchange_n(&recording->turning, 1, __ATOMIC_ACQUIRE))
        return false;
    uint64_t used = __atomic_load_n(&recording->used, __ATOMIC_ACQUIRE);
    const struct sweep sweep = {.recording = recording,
                                .end = used < recording->capacity ? used : recording->capacity,
                                .ending = recording->generation};
    recording->totals[!(sweep.ending & 1)] = (struct generation_totals){
        .start_ns = now_ns, .start_active_ns = active_clock_ns(recording, now_ns)};
    for_each_block(&sweep, BLOCK_PROCESS, visit_process);
    for_each_block(&sweep, BLOCK_THREAD, visit_thread);
    recording->zone_events = 0;
    __atomic_store_n(&recording->generation, sweep.ending + 1, __ATOMIC_SEQ_CST);

    /* Owners go last, because what they own is judged by them. */
    static const enum block_kind passing[] = {BLOCK_SAMPLES,        BLOCK_LAUNCH,
                                              BLOCK_FORMER_NAME,    BLOCK_ZONE_TOTALS,
                                              BLOCK_ZONE_HISTOGRAM, BLOCK_ZONE_EVENTS};
    for (size_t i = 0; i < sizeof passing / sizeof *passing; i++)
        for_each_block(&sweep, passing[i], recycle_if_outdated);
    for_each_block(&sweep, BLOCK_HEAP, recycle_with_process);
    for_each_block(&sweep, BLOCK_HEAP_SITES, recycle_with_process);
    for_each_block(&sweep, BLOCK_NODES, recycle_unless_pinned);
    for_each_block(&sweep, BLOCK_THREAD, recycle_thread);
    for_each_block(&sweep, BLOCK_PROCESS, recycle_process);
    recording->full = NOT_FULL;
    __atomic_store_n(&recording->turning, 0, __ATOMIC_RELEASE);
    return true;
}
