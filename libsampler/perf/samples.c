#include "perf/samples.h"

#include "arch/frames.h"
#include "arch/perf_registers.h"
#include "perf/cpu_time.h"
#include "perf/kernel_symbols.h"

#include <string.h>

enum { MOST_KERNEL_FRAMES = 128, BLOCKED_STACK_BYTES = 1 << 20 };

/* How a sample begins. Then come its period, unless that is fixed, and a struct sampled_calls. */
struct sample_start {
    struct perf_event_header header;
    int32_t pid, tid;
    uint64_t time_ns, id, rest[];
};

/* After the kernel's addresses come the kind of user registers, those registers, the room for the
 * stack, its bytes, and how many of them were copied. */
struct sampled_calls {
    uint64_t address_count, addresses[];
};

struct kernel_sample {
    uint64_t time_ns, period;
    const struct sampled_calls *calls;
};

/* The kernel's functions from the innermost, and then the user's. */
struct sampled_stack {
    struct frame frames[MOST_KERNEL_FRAMES + UNWIND_MAX_FRAMES];
    uint32_t count;
    unsigned traits; /* enum kernel_trait */
    bool in_kernel;
    enum walk_end end;
};

static void add_kernel_frames(const struct tracker *tracker, const struct kernel_sample *sample,
                              struct sampled_stack *stack)
{
    stack->count = stack->traits = 0;
    for (uint64_t i = 0; i < sample->calls->address_count && stack->count < MOST_KERNEL_FRAMES;
         i++) {
        if (sample->calls->addresses[i] >= (uint64_t)PERF_CONTEXT_MAX)
            continue;
        struct kernel_function function =
            kernel_function_at(sample->calls->addresses[i] - (stack->count > 0));
        stack->traits |= function.traits;
        if (function.name || stack->count == 0)
            stack->frames[stack->count++] = (struct frame){function.offset, tracker->kernel};
    }
    stack->in_kernel = stack->count > 0;
}

static void add_user_frames(struct tracker *tracker, const struct followed_thread *thread,
                            const struct stack_copy *copy, struct sampled_stack *stack,
                            size_t *stack_used)
{
    struct frame *frames = stack->frames + stack->count;
    struct walk_result walk =
        address_space_walk(thread->process->space, tracker->walker, copy, frames);
    if (stack->count + walk.count > UNWIND_MAX_FRAMES) {
        memmove(stack->frames, frames, walk.count * sizeof *frames);
        stack->count = 0;
    }
    stack->count += walk.count;
    stack->end = walk.end;
    *stack_used = walk.stack_used;
}

static void read_user_part(struct tracker *tracker, const struct followed_thread *thread,
                           const struct kernel_sample *sample, struct sampled_stack *stack)
{
    const uint64_t *field = sample->calls->addresses + sample->calls->address_count, abi = *field++;
    stack->end = WALK_COMPLETE;
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    struct stack_copy copy = {.tid = thread->tid, .time_ns = sample->time_ns};
    registers_from_perf(&copy.registers, field);
    field += REGISTER_COUNT;
    uint64_t room = copy.room = *field++;
    copy.bytes = (const uint8_t *)field;
    copy.size = room && abi == PERF_SAMPLE_REGS_ABI_64 ? field[room / sizeof *field] : 0;
    /* In an exec or an exit, the registers are those of a program that is gone. */
    if (stack->in_kernel && copy.size == 0 &&
        !address_space_has_code(thread->process->space, copy.registers.value[FRAME_PC]))
        return;
    size_t used;
    add_user_frames(tracker, thread, &copy, stack, &used);
    bool was_cut = stack->end == WALK_COPY_ENDED && copy.size == room;
    tracker->needs_more_stack |= was_cut;
    tracker->deepest_stack = MAX(tracker->deepest_stack, was_cut ? room : used);
    tracker->samples++;
}

static struct stack record_stack(struct followed_thread *thread, const struct sampled_stack *stack)
{
    return stack_tree_add(&thread->writer, stack->frames, stack->count, stack->end);
}

/* An interrupt is neither a call nor a fault. */
static enum sample_mode mode_of(const struct sampled_stack *stack)
{
    return !stack->in_kernel                   ? MODE_USER
           : stack->traits & KERNEL_IN_SYSCALL ? MODE_SYSCALL
           : stack->traits & KERNEL_IN_FAULT   ? MODE_FAULT
                                               : MODE_UNKNOWN;
}

/* How many whole periods the credit now holds, which are taken from it. */
static uint64_t periods_due(const struct tracker *tracker, uint64_t *credit_ns, uint64_t more_ns)
{
    uint64_t periods = (*credit_ns + more_ns) / tracker->period_ns;
    *credit_ns = (*credit_ns + more_ns) % tracker->period_ns;
    return periods;
}

static void take_running(struct tracker *tracker, struct followed_thread *thread, int cpu,
                         const struct kernel_sample *sample)
{
    const uint64_t time_ns = sample->time_ns;
    bool of_time = tracker->events->request.measure == MEASURE_TIME;
    cpu_time_note_sample(tracker, thread, cpu, of_time ? sample->period : 0);
    if (!tracker->active)
        return;
    /* The kernel may be sampling faster than was asked, for the sake of short threads. */
    uint64_t weight = of_time ? periods_due(tracker, &thread->running_credit_ns, sample->period) *
                                    tracker->period_ns
                              : sample->period;
    if (!weight)
        return;
    struct sampled_stack sampled;
    add_kernel_frames(tracker, sample, &sampled);
    read_user_part(tracker, thread, sample, &sampled);
    struct stack stack = record_stack(thread, &sampled);
    struct sample_record record = {.time_ns = time_ns, .weight = weight, .mode = mode_of(&sampled)};
    if (!thread_writer_add_sample(&thread->writer, stack, record))
        writer_spill(&tracker->writer, stack, 1, weight);
}

static void begin_wait(struct tracker *tracker, struct followed_thread *thread,
                       const struct sampled_stack *stack, uint64_t time_ns)
{
    samples_end_wait(tracker, thread, time_ns);
    thread->wait = (struct recorded_wait){.stack = record_stack(thread, stack),
                                          .state = stack->traits & KERNEL_AWAITS_LOCK ? STATE_LOCK
                                                   : stack->traits & KERNEL_SLEEPS    ? STATE_SLEEP
                                                                                      : STATE_IO,
                                          .since_active_ns = tracker_active_ns(tracker, time_ns)};
    thread_writer_publish_wait(&thread->writer, &thread->wait);
}

static void take_wait(struct tracker *tracker, struct followed_thread *thread,
                      const struct kernel_sample *sample)
{
    const uint64_t time_ns = sample->time_ns;
    struct sampled_stack stack;
    add_kernel_frames(tracker, sample, &stack);
    /* The frames of the interrupt that took its core away say nothing of the thread. */
    if (mode_of(&stack) == MODE_UNKNOWN)
        stack.count = 0;
    read_user_part(tracker, thread, sample, &stack);
    begin_wait(tracker, thread, &stack, time_ns);
}

/* A thread may have two events of one series on a CPU: the first that is heard from counts, until
 * one of a later series is. */
static bool is_source(uint64_t *source, const struct event_series *series, uint64_t id)
{
    if (*source < series->first_id)
        *source = id;
    return *source == id;
}

void samples_take(struct tracker *tracker, int cpu, const struct perf_event_header *record,
                  uint64_t time_ns)
{
    const struct sample_start *sample = (const struct sample_start *)record;
    const struct event_series *series = events_series_of(tracker->events, sample->id);
    if (!series || sample->pid <= 0 || sample->tid <= 0)
        return;
    /* Unless its fork went unheard, a stranger is a setuid program, whose switches we never see. */
    struct followed_thread *thread = tracker->ever_lost_track
                                         ? tasks_adopt(tracker, sample->pid, sample->tid, time_ns)
                                         : tasks_find_thread(tracker, sample->tid);
    if (!thread ||
        !is_source(&thread->sources[cpu * SAMPLING_ROLES + series->role], series, sample->id))
        return;
    const struct kernel_sample parsed = {time_ns, series->period ?: sample->rest[0],
                                         (const void *)&sample->rest[!series->period]};
    if (series->role == ROLE_WAITS) {
        take_wait(tracker, thread, &parsed);
    } else {
        samples_end_wait(tracker, thread, time_ns);
        take_running(tracker, thread, cpu, &parsed);
    }
}

/* The file ends with the stack pointer and the pc. No other register can be had. */
static bool parse_blocked_registers(const char *line, struct registers *registers)
{
    g_auto(GStrv) words = g_strsplit(line ?: "", " ", 0);
    guint count = g_strv_length(words);
    if (count < 3)
        return false;
    registers->value[FRAME_SP] = g_ascii_strtoull(words[count - 2], NULL, 0);
    registers->value[FRAME_PC] = g_ascii_strtoull(words[count - 1], NULL, 0);
    return true;
}

void samples_adopt_wait(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns)
{
    struct proc_stat stat;
    if (!proc_read_stat(thread->process->pid, thread->tid, &stat) || stat.state == 'R')
        return;
    g_autofree char *call = proc_read(thread->tid, "syscall", NULL);
    g_autofree char *function = proc_read(thread->tid, "wchan", NULL);
    g_autofree uint8_t *bytes = g_malloc(BLOCKED_STACK_BYTES);
    struct stack_copy copy = {.tid = thread->tid, .time_ns = time_ns, .bytes = bytes};
    struct sampled_stack stack = {.traits = kernel_traits_of(function ?: "")};
    if (parse_blocked_registers(call, &copy.registers)) {
        size_t used, size = LARGEST_STACK_COPY;
        do {
            copy.size = address_space_peek(thread->process->space, thread->tid,
                                           copy.registers.value[FRAME_SP], bytes, size);
            stack.count = 0;
            add_user_frames(tracker, thread, &copy, &stack, &used);
        } while (stack.end == WALK_COPY_ENDED && copy.size == size &&
                 (size *= 4) <= BLOCKED_STACK_BYTES);
    } else {
        /* Yama lets only a debugger look. */
        stack.frames[stack.count++] = (struct frame){KERNEL_UNPLACED, tracker->kernel};
    }
    /* If it has woken meanwhile the copy means nothing, and its next switch will tell. */
    g_autofree char *call_now = proc_read(thread->tid, "syscall", NULL);
    if (g_strcmp0(call, call_now) == 0 && !g_str_has_prefix(call ?: "", "running"))
        begin_wait(tracker, thread, &stack, time_ns);
}

void samples_switch_out(struct tracker *tracker, struct followed_thread *thread, bool preempted,
                        uint64_t time_ns)
{
    if (thread->wait.state == STATE_RUNNING)
        return;
    thread->wait.state = preempted ? STATE_RUNNABLE : thread->wait.state;
    thread->wait.since_active_ns = tracker_active_ns(tracker, time_ns);
    thread_writer_publish_wait(&thread->writer, &thread->wait);
}

void samples_end_wait(struct tracker *tracker, struct followed_thread *thread, uint64_t time_ns)
{
    const struct recorded_wait wait = thread->wait;
    if (wait.state == STATE_RUNNING)
        return;
    uint64_t active_ns = tracker_active_ns(tracker, time_ns);
    uint64_t weight = active_ns - MIN(active_ns, wait.since_active_ns);
    /* Part of each switch is on the thread's clock, and so already in its running samples. */
    int64_t overlap_ns = CLAMP(thread->overlap_ns, 0, (int64_t)weight);
    thread->overlap_ns -= overlap_ns;
    weight -= overlap_ns;
    /* Short waits are sampled, so that the recording grows with the rate and not with switches. */
    if (weight < tracker->period_ns)
        weight = periods_due(tracker, &thread->waiting_credit_ns, weight) * tracker->period_ns;
    struct sample_record record = {.time_ns = time_ns, .weight = weight, .state = wait.state};
    if (weight && !thread_writer_add_sample(&thread->writer, wait.stack, record))
        writer_count_loss(&tracker->writer, LOSS_WAITS, weight / tracker->period_ns);
    thread->wait = (struct recorded_wait){0};
    thread_writer_publish_wait(&thread->writer, &thread->wait);
}
