#include "record/samples.h"

/* More samples at one moment than this say nothing new, so the last takes the rest's weight. */
enum { MOST_REPEATS = 256 };

bool thread_writer_add_sample(struct thread_writer *thread, struct stack stack,
                              struct sample_record sample)
{
    const struct writer *writer = thread->writer;
    if (!stack.whole || !stack.node)
        return stack.whole;
    struct sample_record *record =
        appender_reserve(writer, &thread->samples, BLOCK_SAMPLES, sizeof *record, thread->ref);
    thread->last_sample = record;
    if (!record)
        return false;
    sample.stack = stack.node;
    sample.end = stack.end;
    *record = sample;
    if (!writer->recording->has_samples)
        writer->recording->has_samples = 1;
    appender_commit(&thread->samples);
    __atomic_store_n(&thread->name_is_used, true, __ATOMIC_RELAXED);
    return true;
}

uint64_t thread_writer_add_samples(struct thread_writer *thread, struct stack stack,
                                   struct sample_record sample, uint64_t count)
{
    const uint64_t weight = sample.weight;
    for (int repeats = 1; count > 0; repeats++) {
        uint64_t taken = repeats < MOST_REPEATS ? 1 : count;
        sample.weight = taken * weight;
        if (!thread_writer_add_sample(thread, stack, sample))
            break;
        count -= taken;
    }
    return count;
}

void writer_spill(const struct writer *writer, struct stack stack, uint64_t count, uint64_t weight)
{
    struct node_record *node = writer_record_at(writer, stack.node, sizeof *node);
    if (!node) {
        writer_count_loss(writer, LOSS_FULL, count);
        return;
    }
    struct generation_totals *totals = writer_totals(writer);
    __atomic_fetch_add(stack.whole ? &node->spilled : &node->spilled_below, count,
                       __ATOMIC_RELAXED);
    __atomic_fetch_add(&totals->spilled_samples, count, __ATOMIC_RELAXED);
    __atomic_fetch_add(&totals->spilled_ns, count * weight, __ATOMIC_RELAXED);
}

void thread_writer_publish_wait(struct thread_writer *thread, const struct recorded_wait *wait)
{
    struct thread_block *record = thread->record;
    uint32_t sequence = record->wait_sequence;
    __atomic_store_n(&record->wait_sequence, sequence + 1, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    record->wait_stack = wait->stack.whole ? wait->stack.node : 0;
    record->wait_zone = wait->zone;
    record->wait_state = wait->state;
    record->wait_end = wait->stack.end;
    record->wait_since_active_ns = wait->since_active_ns;
    __atomic_store_n(&record->wait_sequence, sequence + 2, __ATOMIC_RELEASE);
}
