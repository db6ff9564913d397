#include "capture/handler/samples.h"

#include "arch/frames.h"

#include <string.h>
#include <sys/prctl.h>

struct stack sample_stack(struct thread *thread, struct registers *registers)
{
    if (!thread->walk.memory.stack_high)
        walk_find_stack_top(&thread->walk.memory, thread->tid == sampler.pid,
                            registers->value[FRAME_SP]);
    walk_stack(&thread->walk, registers);
    walk_to_openers(&thread->walk, thread->openmp);
    if (plan_of(thread)->wall && !thread->bench)
        walk_add_locks(&thread->walk, &thread->locks);
    return record_walk(thread);
}

struct stack record_walk(struct thread *thread)
{
    const struct walk *walk = &thread->walk;
    return stack_tree_add(&thread->writer, walk->frames, walk->count, walk->end);
}

void sample_running(struct thread *thread, struct stack stack, enum sample_mode mode,
                    uint64_t now_ns, uint64_t count, uint64_t weight)
{
    thread->account.sampled_ns += count * weight;
    if (count == 0 || thread->account.muted)
        return;
    struct sample_record sample = {
        .time_ns = now_ns, .weight = weight, .mode = mode, .zone = thread->zone};
    uint64_t left = thread_writer_add_samples(&thread->writer, stack, sample, count);
    /* A stack with no frame is that of sprof_bench's own loop. */
    thread->account.sample_count += stack.node ? count - left : 0;
    /* What a bench loses is none of the recording's business. */
    if (left && !thread->bench)
        writer_spill(&sampler.writer, stack, left, weight);
}

void sample_off_core(struct thread *thread, const struct recorded_wait *wait, uint64_t now_ns,
                     uint64_t periods)
{
    struct sample_record sample = {.time_ns = now_ns,
                                   .weight = periods * plan_of(thread)->period_ns,
                                   .state = wait->state,
                                   .zone = wait->zone};
    if (periods == 0 || thread->account.muted)
        return;
    if (thread_writer_add_sample(&thread->writer, wait->stack, sample))
        thread->account.sample_count += wait->stack.node ? periods : 0;
    else if (!thread->bench)
        count_loss(LOSS_WAITS, periods);
}

void publish_wait(struct thread *thread, const struct recorded_wait *wait)
{
    struct recorded_wait shown = thread->account.wait = wait ? *wait : (struct recorded_wait){0};
    shown.stack.whole &= !thread->account.muted;
    thread_writer_publish_wait(&thread->writer, &shown);
}

void count_overheads(const struct thread *thread, uint64_t cost_ns, uint64_t queued_ns)
{
    if (thread->bench)
        return;
    struct generation_totals *totals = writer_totals(&sampler.writer);
    __atomic_fetch_add(&totals->cost_ns, cost_ns, __ATOMIC_RELAXED);
    __atomic_fetch_add(&totals->queued_ns, queued_ns, __ATOMIC_RELAXED);
}

void count_cpu_time(struct thread *thread, uint64_t cpu_ns, uint64_t now_ns)
{
    uint64_t counted_ns = __atomic_load_n(&thread->account.counted_cpu_ns, __ATOMIC_RELAXED);
    do {
        if (cpu_ns <= counted_ns)
            return;
    } while (!__atomic_compare_exchange_n(&thread->account.counted_cpu_ns, &counted_ns, cpu_ns,
                                          false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (!recording_is_active(activity_of(thread), now_ns) || thread->account.muted)
        return;
    __atomic_fetch_add(&thread->account.active_cpu_ns, cpu_ns - counted_ns, __ATOMIC_RELAXED);
    thread_writer_add_cpu_time(&thread->writer, cpu_ns - counted_ns);
}

void refresh_thread_name(struct thread *thread)
{
    char name[THREAD_NAME_SIZE] = "";
    if (KERNEL(SYS_prctl, PR_GET_NAME, name) == 0)
        thread_writer_rename(&thread->writer, name, monotonic_ns());
}
