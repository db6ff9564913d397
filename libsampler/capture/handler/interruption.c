#include "capture/handler/interruption.h"

#include "capture/handler/objects.h"
#include "capture/handler/signal_stack.h"
#include "format/hash.h"

#include <errno.h>
#include <linux/futex.h>

enum { JUMPS_SEARCHED = 2 << 20, ANSWERS_KEPT = 64, LONGEST_JUMP = 6 };

enum thread_state state_in_system_call(long number)
{
    /* clang-format off */
    switch (number) {
    case SYS_futex: case SYS_futex_waitv: case SYS_flock: case SYS_fcntl: case SYS_semop:
    case SYS_semtimedop:
        return STATE_LOCK;
    case SYS_nanosleep: case SYS_clock_nanosleep: case OLD_PAUSE: case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait: case SYS_wait4: case SYS_waitid:
        return STATE_SLEEP;
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_preadv2:
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_pwritev2:
    case OLD_OPEN: case SYS_openat: case SYS_openat2: case SYS_ioctl: case SYS_getrandom:
    case SYS_accept: case SYS_accept4: case SYS_connect:
    case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg:
    case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg:
    case SYS_sendfile: case SYS_splice: case SYS_tee: case SYS_vmsplice: case SYS_copy_file_range:
    case OLD_POLL: case SYS_ppoll: case OLD_SELECT: case SYS_pselect6:
    case OLD_EPOLL_WAIT: case SYS_epoll_pwait: case SYS_epoll_pwait2:
    case SYS_msgrcv: case SYS_msgsnd: case SYS_mq_timedreceive: case SYS_mq_timedsend:
    case SYS_io_getevents: case SYS_io_pgetevents: case SYS_io_uring_enter:
    case SYS_fsync: case SYS_fdatasync: case SYS_fallocate:
        return STATE_IO;
    default:
        return STATE_RUNNING;
    }
    /* clang-format on */
}

static struct stopped_call likely_call_in(const ucontext_t *context, struct memory *memory)
{
    bool is_readable =
        !CONTEXT_CODE_BYTES || memory_is_readable(memory, context_pc(context) - CONTEXT_CODE_BYTES,
                                                  2 * (size_t)CONTEXT_CODE_BYTES);
    return is_readable ? context_call(context) : (struct stopped_call){.stage = CALL_NONE};
}

/* As that, with the instruction checked. */
static struct stopped_call stopped_call_in(const ucontext_t *context, struct memory *memory)
{
    struct stopped_call call = likely_call_in(context, memory);
    if (call.stage < CALL_FAILS)
        return call;
    if (!memory_is_readable(memory, call.instruction, CALL_INSTRUCTION_BYTES) ||
        code_find_call((const uint8_t *)call.instruction, CALL_INSTRUCTION_BYTES, 0) != 0)
        call.stage = CALL_NONE;
    return call;
}

static bool search_for_jumps(const struct code_object *object, uintptr_t instruction,
                             uint64_t entries, struct memory *memory)
{
    uintptr_t at =
        instruction - object->start > JUMPS_SEARCHED ? instruction - JUMPS_SEARCHED : object->start;
    for (at -= at % PAGE_BYTES; at < object->end && at < instruction + JUMPS_SEARCHED;
         at += PAGE_BYTES) {
        size_t size =
            PAGE_BYTES + (memory_is_readable(memory, at + PAGE_BYTES, 1) ? LONGEST_JUMP : 0);
        if (memory_is_readable(memory, at, 1) &&
            code_jumps_into_call((const uint8_t *)at, size, (int64_t)(instruction - at), entries))
            return true;
    }
    return false;
}

/* The object is on the stack, so it cannot be unloaded. */
static bool may_be_jumped_into(uintptr_t instruction, uint64_t entries, struct memory *memory)
{
    /* Each is a hash of the question, with the answer for its lowest bit. */
    static uint64_t answers[ANSWERS_KEPT];
    struct code_object found;
    const struct code_object *object = lasting_object_at(instruction);
    if (!object)
        object_find(instruction, &found);
    object = object ?: &found;
    if (!object->fingerprint)
        return true;
    uint64_t key = mix_hash(object->fingerprint, instruction) << 1;
    uint64_t *kept = &answers[key / 2 % ANSWERS_KEPT];
    uint64_t answer = __atomic_load_n(kept, __ATOMIC_RELAXED);
    if (answer >> 1 != key >> 1) {
        answer = key | search_for_jumps(object, instruction, entries, memory);
        __atomic_store_n(kept, answer, __ATOMIC_RELAXED);
    }
    return answer & 1;
}

/* Finds from the code the value that a failed call has lost to its result. */
static bool recover_lost_value(uintptr_t instruction, const struct registers *registers,
                               struct memory *memory, long *lost, uint64_t *entries)
{
    size_t before = memory_is_readable(memory, instruction - CALL_BYTES_BEFORE, 1)
                        ? CALL_BYTES_BEFORE
                        : instruction % PAGE_BYTES;
    struct call_site site;
    if (!call_site_read((const uint8_t *)instruction - before, before + CALL_INSTRUCTION_BYTES,
                        before, &site))
        return false;
    *entries = site.entries;
    uintptr_t slot = call_site_slot(&site, registers);
    return (!slot || memory_is_readable(memory, slot, sizeof *lost)) &&
           call_site_recover(&site, registers, lost);
}

/* The action of the first of the program's handlers that will run as soon as ours returns. */
static bool next_handler(const ucontext_t *context, struct kernel_action *action)
{
    signal_mask following =
        pending_signals() & ~mask_of(&context->uc_sigmask) & ~SIGNAL_BIT(SIGPROF);
    for (; following; following &= following - 1) {
        *action = (struct kernel_action){0};
        KERNEL(SYS_rt_sigaction, __builtin_ctzll(following) + 1, NULL, action, sizeof following);
        if (action->handler != SIG_DFL && action->handler != SIG_IGN)
            return true;
    }
    return false;
}

static void read_unwrapped_wait(struct thread *thread, ucontext_t *context,
                                struct stopped_call call, struct interruption *found)
{
    struct memory *memory = &thread->walk.memory;
    long number = call.value;
    if (call.stage == CALL_FAILS) {
        uint64_t entries = 0;
        long lost;
        bool is_known =
            recover_lost_value(call.instruction, &found->registers, memory, &lost, &entries);
        number = context_failed_number(context, is_known ? &lost : NULL);
        /* A descriptor is closed whatever the result. */
        if (is_known && number >= 0 && number != SYS_close && number != SYS_rt_sigreturn &&
            !may_be_jumped_into(call.instruction, entries, memory) &&
            !next_handler(context, &(struct kernel_action){0}))
            context_restart_call(context, lost);
    }
    bool in_libc = lasting_object_at(call.instruction) == &lasting_objects[OBJECT_LIBC];
    enum thread_state state = state_in_system_call(number);
    found->place = call.stage == CALL_FAILS ? PLACE_TIMED_WAIT : PLACE_OTHER_WAIT;
    found->wait_state = state ?: found->wait_state;
    found->exposed = number != SYS_futex && (call.stage == CALL_FAILS || (state && !in_libc));
}

static enum sample_mode mode_after_fault(struct thread *thread, const ucontext_t *context,
                                         uintptr_t pc)
{
    if (!memory_is_readable(&thread->walk.memory, pc, 4) || !code_repeats((const uint8_t *)pc))
        return MODE_FAULT;
    uint64_t before = thread->timers.faults;
    struct rusage usage = thread_usage();
    thread->timers.faults = usage.ru_minflt + usage.ru_majflt;
    if (thread->timers.faults == before)
        return MODE_USER;
    return context_repeats_near_new_page(context) ? MODE_FAULT : MODE_UNKNOWN;
}

/* Whether one of the program's handlers is just about to start, from the kernel or our relay. */
static bool is_at_handler_entry(const ucontext_t *context, const struct registers *registers,
                                struct memory *memory)
{
    uintptr_t pc = registers->value[FRAME_PC], sp = registers->value[FRAME_SP];
    int signal = context_entered_signal(context);
    struct kernel_action action = {0};
    if (signal)
        KERNEL(SYS_rt_sigaction, signal, NULL, &action, sizeof(signal_mask));
    if ((uintptr_t)action.handler != pc && !object_holds(&lasting_objects[OBJECT_SAMPLER], pc))
        return false;
    uintptr_t restorer =
        memory_is_readable(memory, sp, sizeof(ucontext_t)) ? context_handler_return(context) : 0;
    return (!RESTORER_IS_LIBCS || lasting_object_at(restorer) == &lasting_objects[OBJECT_LIBC]) &&
           memory_is_readable(memory, restorer, PATTERN_BYTES_AFTER) &&
           code_returns_from_signal((const uint8_t *)restorer);
}

/* The same for a call that such a handler has just made the thread begin. */
static void leave_injected_call(struct registers *registers, struct memory *memory)
{
    uintptr_t pc = registers->value[FRAME_PC], sp = registers->value[FRAME_SP];
    if (pc % FUNCTION_ALIGNMENT == 0 && memory_is_readable(memory, pc, CALL_BYTES_AFTER) &&
        code_starts_injected_call((const uint8_t *)pc) &&
        memory_is_readable(memory, sp, sizeof(uint64_t))) {
        registers->value[FRAME_PC] = word_at(sp);
        registers->value[FRAME_SP] = sp + sizeof(uint64_t);
    }
}

/* Two signals that were pending together both belong to what the first one interrupted. */
static const ucontext_t *find_sampled_code(struct thread *thread, const ucontext_t *context,
                                           struct interruption *found)
{
    struct memory *memory = &thread->walk.memory;
    registers_from_context(&found->registers, context);
    for (int i = 0; i < NSIG && is_at_handler_entry(context, &found->registers, memory); i++) {
        context = context_below(context);
        registers_from_context(&found->registers, context);
    }
    leave_injected_call(&found->registers, memory);
    if (likely_call_in(context, memory).stage != CALL_NONE)
        found->mode = MODE_SYSCALL;
    else if (context_follows_fault(context))
        found->mode = mode_after_fault(thread, context, found->registers.value[FRAME_PC]);
    return context;
}

static bool wrapper_carries_on(const struct call_mark *mark, struct stopped_call call)
{
    if (mark->guard != GUARD_OPEN)
        return false;
    if (call.stage == CALL_RETURNS)
        return call.value > 0 && mark->traits & CALL_MOVES;
    return call.stage == CALL_FAILS && mark->traits & CALL_REPEATABLE;
}

struct interruption interruption_read(struct thread *thread, ucontext_t *context, bool from_tick)
{
    struct thread_calls *calls = &thread->calls;
    struct interruption found = {.mode = MODE_USER};
    memory_forget_pages(&thread->walk.memory);
    struct stopped_call call = {.stage = CALL_NONE};
    if (find_sampled_code(thread, context, &found) == context)
        call = stopped_call_in(context, &thread->walk.memory);
    calls->failures_met += call.stage == CALL_FAILS;

    bool in_wrapper = mark_is_above(&calls->mark, found.registers.value[FRAME_SP]);
    calls->mark.was_restarted |= in_wrapper && call.stage == CALL_RESTARTS;
    const struct call_mark mark =
        in_wrapper ? calls->mark : (struct call_mark){.traits = CALL_DOES_IO | CALL_SELDOM_WAITS};
    thread->walk.wrapped_function = mark.function;
    found.wait_state = mark.traits & CALL_STATE_BITS;
    found.place = found.mode == MODE_USER           ? PLACE_CODE
                  : mark.traits & CALL_SELDOM_WAITS ? PLACE_KERNEL
                                                    : PLACE_WAIT_END;
    if (from_tick) {
        call.stage = CALL_NONE; /* it is sent on the way out of a call that has ended anyway */
    } else if (wrapper_carries_on(&mark, call)) {
        calls->was_cut = true;
        calls->cut_result = call.value;
        calls->errno_before = errno;
    } else if (call.stage == CALL_FAILS || (call.stage == CALL_RESTARTS && !in_wrapper)) {
        read_unwrapped_wait(thread, context, call, &found);
    }
    if (mark.guard == GUARD_UNARMED)
        found.place = PLACE_UNARMED_CALL;
    else if (in_wrapper && call.stage >= CALL_FAILS)
        found.place = PLACE_WRAPPED_WAIT;
    return found;
}

void interruption_fail_call(ucontext_t *context)
{
    struct stopped_call call = stopped_call_in(context, &(struct memory){0});
    /* No signal ever makes the taking of a priority-inheriting futex fail. */
    int operation = (int)call.second_argument & FUTEX_CMD_MASK;
    bool always_restarts =
        call.value == SYS_futex && operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET;
    if (call.stage == CALL_RESTARTS && !always_restarts &&
        state_in_system_call(call.value) != STATE_RUNNING)
        context_fail_call(context);
}

void interruption_yield(struct thread *thread, ucontext_t *context)
{
    struct kernel_action action;
    if ((!thread->calls.was_cut &&
         likely_call_in(context, &thread->walk.memory).stage != CALL_RESTARTS) ||
        !next_handler(context, &action))
        return;
    thread->calls.was_cut = false;
    if (!(action.flags & SA_RESTART))
        interruption_fail_call(context);
}

enum call_stage interruption_stage(const ucontext_t *context)
{
    return likely_call_in(context, &(struct memory){0}).stage;
}

void interruption_by_program(int signal, ucontext_t *context)
{
    struct thread *thread = thread_in_call(context);
    if (!thread)
        return;
    struct call_mark *mark = &thread->calls.mark;
    /* The kernel would restart the rest of a transfer, since that has moved nothing yet. */
    if (mark->has_moved && !mark->was_ended) {
        interruption_fail_call(context);
        mark->was_ended = true;
    }
    if (mark->guard != GUARD_OPEN || thread->timers.machine.state == TIMERS_ON_TICK)
        return;
    enum call_stage stage = interruption_stage(context);
    if (stage != CALL_RESTARTS) {
        mark->was_ended |= stage != CALL_NONE || thread->calls.was_cut;
        return;
    }
    /* The restart may be our signal's doing, if this one came as that returned. But a call that is
     * only about to begin can look the same. */
    if (!mark->was_restarted)
        return;
    struct kernel_action action = {.flags = SA_RESTART};
    KERNEL(SYS_rt_sigaction, signal, NULL, &action, sizeof(signal_mask));
    if (!(action.flags & SA_RESTART)) {
        interruption_fail_call(context);
        mark->was_ended = true;
    }
}
