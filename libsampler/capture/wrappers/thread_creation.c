/* The ways to start a thread, each of which has it adopted before it runs the program's code. */
#include "capture/handler/program_signal.h"
#include "capture/linking/real.h"
#include "capture/threads/threads.h"

#include <mqueue.h>
#include <pthread.h>
#include <threads.h>

DECLARE_REAL(pthread_create);
DECLARE_REAL(thrd_create);
DECLARE_REAL(pthread_setname_np);
DECLARE_REAL(mq_notify);
DECLARE_REAL(timer_create);

/* Also serves thrd_create, whose routines return their int in the same register. */
static void *begin_thread(void *argument)
{
    struct thread *reserved = argument;
    void *(*function)(void *) = reserved->start.function;
    argument = reserved->start.argument;
    if (reserved->start.blocks_sigprof)
        note_program_mask(change_signal_mask(SIG_BLOCK, 0) | SIGNAL_BIT(SIGPROF));
    thread_adopt_new(reserved);
    return function(argument);
}

/* NULL if the new thread needs nothing from us. */
static struct thread *reserve_for(void *function, void *argument, const pthread_attr_t *attributes)
{
    sigset_t own_mask;
    bool inherits_mask = !attributes || pthread_attr_getsigmask_np(attributes, &own_mask) != 0;
    bool blocks_sigprof = inherits_mask && this_thread.blocked_with_sigprof &&
                          program_blocks_sigprof(change_signal_mask(SIG_BLOCK, 0));
    struct thread *reserved = sampler.running || blocks_sigprof ? thread_reserve() : NULL;
    if (reserved) {
        reserved->start.function = function;
        reserved->start.argument = argument;
        reserved->start.blocks_sigprof = blocks_sigprof;
    }
    return reserved;
}

static int after_creation(struct thread *reserved, int failure)
{
    if (failure && reserved)
        thread_unreserve(reserved);
    /* Sampling may have started just before the thread did. */
    if (!failure && !reserved && __atomic_load_n(&sampler.running, __ATOMIC_SEQ_CST))
        threads_adopt_all();
    return failure;
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument)
{
    struct thread *reserved = reserve_for(function, argument, attributes);
    return after_creation(reserved, REAL(pthread_create)(handle, attributes,
                                                         reserved ? begin_thread : function,
                                                         reserved ?: argument));
}

EXPORT int thrd_create(thrd_t *handle, thrd_start_t function, void *argument)
{
    struct thread *reserved = reserve_for(function, argument, NULL);
    return after_creation(
        reserved,
        REAL(thrd_create)(handle, reserved ? (thrd_start_t)(void *)begin_thread : function,
                          reserved ?: argument));
}

EXPORT int pthread_setname_np(pthread_t handle, const char *name)
{
    int error = REAL(pthread_setname_np)(handle, name);
    if (!error && sampler.writer.recording)
        thread_note_name(handle, name);
    return error;
}

/* glibc starts SIGEV_THREAD threads itself, with every signal blocked. A notification can come at
 * any time, even after its timer's deletion, so each function gets a stand-in for good. */
typedef void notify_function(union sigval);
#define EACH_STAND_IN(DO)                                                                          \
    DO(0)                                                                                          \
    DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)
enum { STAND_INS = 16 };
static notify_function *notified[STAND_INS];

#define DEFINE_STAND_IN(number)                                                                    \
    static void stand_in_##number(union sigval value)                                              \
    {                                                                                              \
        thread_adopt_caller();                                                                     \
        notified[number](value);                                                                   \
    }
EACH_STAND_IN(DEFINE_STAND_IN)

static struct sigevent *with_stand_in(const struct sigevent *event, struct sigevent *copy)
{
#define NAME_STAND_IN(number) stand_in_##number,
    static notify_function *const stand_ins[STAND_INS] = {EACH_STAND_IN(NAME_STAND_IN)};
    for (int i = 0; event && event->sigev_notify == SIGEV_THREAD && i < STAND_INS; i++) {
        notify_function *there = NULL, *function = event->sigev_notify_function;
        if (__atomic_compare_exchange_n(&notified[i], &there, function, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE) ||
            there == function) {
            *copy = *event;
            copy->sigev_notify_function = stand_ins[i];
            return copy;
        }
    }
    return (struct sigevent *)event;
}

EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    struct sigevent copy;
    return REAL(timer_create)(clock, with_stand_in(event, &copy), timer);
}

EXPORT int mq_notify(mqd_t queue, const struct sigevent *event)
{
    struct sigevent copy;
    return REAL(mq_notify)(queue, with_stand_in(event, &copy));
}
