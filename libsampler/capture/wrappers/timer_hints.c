/* Functions that do not block, but that bear on how the timers can be used. */
#include "capture/handler/code_survey.h"
#include "capture/wrappers/calls.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <termios.h>

/* These three let the scheduler take a thread off its core between ticks. Beside threads that leave
 * only at a tick, it may then miss every one, and no signal would ever tell. */
static inline void note_chance_to_switch(void)
{
    struct thread *thread = this_thread.thread;
    if (thread && thread->timers.machine.state == TIMERS_PARKED)
        calls_look_around(thread); /* nothing else but a tick would start its timer again */
    else if (thread)
        calls_count_towards_look(thread);
}

DECLARE_REAL(clock_gettime);
EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID)
        note_chance_to_switch();
    return REAL(clock_gettime)(clock, now);
}

DECLARE_REAL(clock);
EXPORT clock_t clock(void)
{
    note_chance_to_switch();
    return REAL(clock)();
}

DECLARE_REAL(sched_yield);
EXPORT int sched_yield(void)
{
    note_chance_to_switch();
    return REAL(sched_yield)();
}

/* A repeated call would start its time-out again, and a signal would end a read below its mark. */
DECLARE_REAL(setsockopt);
EXPORT int setsockopt(int socket, int level, int option, const void *value, socklen_t size)
{
    int result = REAL(setsockopt)(socket, level, option, value, size);
    bool times_out = option == SO_RCVTIMEO || option == SO_SNDTIMEO;
    if (result != 0 || level != SOL_SOCKET || !(times_out || option == SO_RCVLOWAT))
        return result;
    sampler.holds_every_call = true;
    /* From that version on, stdio's calls share code in which the handler cannot find a number. */
    if (times_out && strverscmp(gnu_get_libc_version(), "2.41") >= 0)
        survey_note_risk();
    return result;
}

DECLARE_REAL(tcsetattr);
EXPORT int tcsetattr(int terminal, int when, const struct termios *settings)
{
    struct blocking_call call = {
        REAL(tcsetattr), CALL_DOES_IO | CALL_MASKED, {terminal, when, (long)settings}};
    int result = (int)call_blocking(&call);
    if (result == 0 && !(settings->c_lflag & ICANON) &&
        (settings->c_cc[VMIN] > 1 || settings->c_cc[VTIME] > 0))
        sampler.holds_every_call = true;
    return result;
}

DECLARE_REAL(dlclose);
EXPORT int dlclose(void *library)
{
    survey_suspend();
    int result = REAL(dlclose)(library);
    survey_resume();
    return result;
}
