/* The older ways to set what a signal does, which reach the kernel without passing our sigaction.
 */
#include "capture/linking/real.h"
#include "capture/signals/other_handlers.h"
#include "capture/signals/signals.h"

#include "capture/handler/sampler.h"

static sighandler_t set_disposition(sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    return sigaction(SIGPROF, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

#define WRAP_SIGNAL(function, flags)                                                               \
    DECLARE_REAL(function);                                                                        \
    EXPORT sighandler_t wrap_##function(int number, sighandler_t handler) __asm__(#function);      \
    EXPORT sighandler_t wrap_##function(int number, sighandler_t handler)                          \
    {                                                                                              \
        signals_before_handler(number, handler);                                                   \
        if (number == SIGPROF && handler != SIG_ERR && handler != SIG_HOLD)                        \
            return set_disposition(handler, flags);                                                \
        __typeof__(signal) *real = address_of_real(&real_##function);                              \
        return other_handler_replaced(number, real(number, handler), handler);                     \
    }

/* gprof's support installs its handler from inside libc, so we take the signal back afterwards. */
#define WRAP_GPROF(function)                                                                       \
    DECLARE_REAL(function);                                                                        \
    EXPORT int wrap_##function(long a, long b, long c, long d) __asm__(#function);                 \
    EXPORT int wrap_##function(long a, long b, long c, long d)                                     \
    {                                                                                              \
        int (*real)(long, long, long, long) = address_of_real(&real_##function);                   \
        signal_mask mask = change_signal_mask(SIG_BLOCK, SIGNAL_BIT(SIGPROF));                     \
        int result = real(a, b, c, d);                                                             \
        if (sampler.writer.recording)                                                              \
            signals_take_sigprof();                                                                \
        change_signal_mask(SIG_SETMASK, mask);                                                     \
        return result;                                                                             \
    }

/* clang-format off */
WRAP_SIGNAL(signal, SA_RESTART) WRAP_SIGNAL(bsd_signal, SA_RESTART) WRAP_SIGNAL(ssignal, SA_RESTART)
WRAP_SIGNAL(sysv_signal, SA_RESETHAND | SA_NODEFER)
WRAP_SIGNAL(__sysv_signal, SA_RESETHAND | SA_NODEFER) WRAP_SIGNAL(sigset, 0)
WRAP_GPROF(__monstartup) WRAP_GPROF(monstartup) WRAP_GPROF(moncontrol) WRAP_GPROF(profil)
WRAP_GPROF(sprofil)
    /* clang-format on */

    DECLARE_REAL(sigignore);
EXPORT int wrap_sigignore(int number) __asm__("sigignore");
EXPORT int wrap_sigignore(int number)
{
    if (number == SIGPROF)
        return set_disposition(SIG_IGN, 0) == SIG_ERR ? -1 : 0;
    return ((int (*)(int))address_of_real(&real_sigignore))(number);
}
