#include "capture/handler/samples.h"

#include <string.h>
#include <sys/prctl.h>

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
    walk_to_openers(&thread->walk, thread->openmp);
    return record_walk(thread);
}

struct stack record_walk(struct thread *thread)
{
    const struct walk *walk = &thread->walk;
    return stack_tree_add(&thread->writer, walk->frames, walk->count, walk->end);
}

void sample_running(struct thread *thread, struct stack stack, uint64_t now_ns, uint64_t count,
                    uint64_t weight)
{
    thread->sampled_ns += count * weight;
    if (thread->muted)
        return;
    struct sample_record sample = {.time_ns = now_ns, .weight = weight, .zone = thread->zone};
    uint64_t left = thread_writer_add_samples(&thread->writer, stack, sample, count);
    /* A stack with no frame is that of sprof_bench's own loop. */
    thread->sample_count += stack.node ? count - left : 0;
    /* What a bench loses is none of the recording's business. */
    if (left && !thread->bench)
        writer_spill(&sampler.writer, stack, left, weight);
}

void sample_blocked(struct thread *thread, const struct wait *wait, uint64_t now_ns,
                    uint64_t periods)
{
    struct sample_record sample = {.time_ns = now_ns,
                                   .weight = periods * thread->plan.period_ns,
                                   .state = wait->state,
                                   .zone = wait->zone};
    if (periods == 0 || thread->muted)
        return;
    if (thread_writer_add_sample(&thread->writer, wait->stack, sample))
        thread->sample_count += wait->stack.node ? periods : 0;
    else if (!thread->bench)
        count_loss(LOSS_WAITS, periods);
}

void publish_wait(struct thread *thread, const struct wait *wait)
{
    thread->wait = wait ? *wait : (struct wait){0};
    wait = &thread->wait;
    struct recorded_wait shown = {wait->stack, wait->state, wait->zone, wait->since_active_ns};
    shown.stack.whole &= !thread->muted;
    thread_writer_publish_wait(&thread->writer, &shown);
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
    thread_writer_add_cpu_time(&thread->writer, cpu_ns - counted_ns);
}

void refresh_thread_name(struct thread *thread)
{
    char name[THREAD_NAME_SIZE] = "";
    if (KERNEL(SYS_prctl, PR_GET_NAME, name) == 0)
        thread_writer_rename(&thread->writer, name, monotonic_ns());
}
