#include "capture/handler/samples.h"

#include <string.h>
#include <sys/prctl.h>

/* More samples at one moment than this say nothing new, so the last takes the rest's weight. */
enum { MOST_REPEATS = 256 };

extern void *__libc_stack_end;

static void find_stack_top(struct thread *thread, uintptr_t stack_pointer)
{
    /* glibc puts the thread pointer at the top of the stacks that it makes. */
    uintptr_t top = thread->tid == sampler.pid ? (uintptr_t)__libc_stack_end : thread_pointer();
    if (top > stack_pointer)
        memory_init(&thread->walk.memory, top);
}

struct stack sample_stack(struct thread *thread, struct registers *registers)
{
    if (!thread->walk.memory.stack_high)
        find_stack_top(thread, registers->value[RSP]);
    walk_stack(&thread->walk, registers);
    return stack_tree_add(&thread->nodes, &thread->walk, thread->ref);
}

static bool append(struct thread *thread, struct stack stack, struct sample_record sample)
{
    /* A stack with no frame is that of sprof_bench's own loop. */
    if (stack.whole && !stack.node)
        return true;
    struct sample_record *record =
        stack.whole ? appender_reserve(&thread->samples, BLOCK_SAMPLES, sizeof *record, thread->ref)
                    : NULL;
    if (!record)
        return thread->bench; /* what a bench loses is none of the recording's business */
    thread->sample_count += sample.state ? sample.weight / thread->plan.period_ns : 1;
    sample.stack = stack.node;
    sample.end = stack.end;
    *record = sample;
    thread->last_sample = record;
    if (!sampler.recording->has_samples)
        sampler.recording->has_samples = 1;
    appender_commit(&thread->samples);
    return true;
}

/* With no room for a record, the sample is still counted on the part of its stack that is known. */
static void spill(struct stack stack, uint64_t count, uint64_t weight)
{
    struct node_record *node = record_at(stack.node, sizeof *node);
    if (!node) {
        count_loss(LOSS_FULL, count);
        return;
    }
    struct generation_totals *totals = current_totals();
    __atomic_fetch_add(stack.whole ? &node->spilled : &node->spilled_below, count,
                       __ATOMIC_RELAXED);
    __atomic_fetch_add(&totals->spilled_samples, count, __ATOMIC_RELAXED);
    __atomic_fetch_add(&totals->spilled_ns, count * weight, __ATOMIC_RELAXED);
}

void sample_running(struct thread *thread, struct stack stack, uint64_t now_ns, uint64_t count,
                    uint64_t weight)
{
    thread->sampled_ns += count * weight;
    for (int repeats = 1; count > 0 && !thread->muted; repeats++) {
        uint64_t taken = repeats < MOST_REPEATS ? 1 : count;
        struct sample_record sample = {
            .time_ns = now_ns, .weight = taken * weight, .zone = thread->zone};
        if (!append(thread, stack, sample)) {
            spill(stack, count, weight);
            return;
        }
        count -= taken;
    }
}

void sample_blocked(struct thread *thread, const struct wait *wait, uint64_t now_ns,
                    uint64_t periods)
{
    struct sample_record sample = {.time_ns = now_ns,
                                   .weight = periods * thread->plan.period_ns,
                                   .state = wait->state,
                                   .zone = wait->zone};
    if (periods > 0 && !thread->muted && !append(thread, wait->stack, sample))
        count_loss(LOSS_WAITS, periods);
}

void publish_wait(struct thread *thread, const struct wait *wait)
{
    struct thread_block *record = thread->record;
    thread->wait = wait ? *wait : (struct wait){0};
    wait = &thread->wait;
    uint32_t sequence = record->wait_sequence;
    __atomic_store_n(&record->wait_sequence, sequence + 1, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    record->wait_stack = wait->stack.whole && !thread->muted ? wait->stack.node : 0;
    record->wait_zone = wait->zone;
    record->wait_state = wait->state;
    record->wait_end = wait->stack.end;
    record->wait_since_active_ns = wait->since_active_ns;
    __atomic_store_n(&record->wait_sequence, sequence + 2, __ATOMIC_RELEASE);
}

void count_cpu_time(struct thread *thread, uint64_t cpu_ns, uint64_t now_ns)
{
    uint64_t counted_ns = __atomic_load_n(&thread->counted_cpu_ns, __ATOMIC_RELAXED);
    do {
        if (cpu_ns <= counted_ns)
            return;
    } while (!__atomic_compare_exchange_n(&thread->counted_cpu_ns, &counted_ns, cpu_ns, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (!recording_is_active(activity_of(thread), now_ns) || thread->muted)
        return;
    __atomic_fetch_add(&thread->active_cpu_ns, cpu_ns - counted_ns, __ATOMIC_RELAXED);
    __atomic_fetch_add(&thread->record->cpu_ns[current_generation() & 1], cpu_ns - counted_ns,
                       __ATOMIC_RELAXED);
}

void refresh_thread_name(struct thread *thread)
{
    char name[THREAD_NAME_SIZE] = "";
    if (KERNEL(SYS_prctl, PR_GET_NAME, name) == 0)
        memcpy(thread->record->name, name, sizeof name);
}
