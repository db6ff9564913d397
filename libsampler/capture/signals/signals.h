/* Shares SIGPROF with the program; see handler/program_signal.h. Signal-safe. */
#pragma once

#include "capture/handler/kernel.h"

/* Installs our handler, if something else is there, and keeps that as the program's action. It is
 * never removed: a queued signal can arrive after its timer has been deleted. */
void signals_take_sigprof(void);

/* Before a sandbox: from now on the wrappers pass every call on, and make none of their own. */
void signals_let_go(void);

/* With the wrappers active, sets sampler.never_held. The second comes before any handler is set. */
void signals_watch_sigchld(void);
void signals_before_handler(int signal, sighandler_t handler);

/* Whether the program's own SIGPROF must get through while it is blocked in a call. */
bool program_uses_sigprof(void);

/* rt_sigaction and rt_sigprocmask as the program sees them. False leaves the call to the kernel. */
bool signals_raw_action(int signal, const struct kernel_action *given, struct kernel_action *old);
bool signals_raw_mask(int how, const signal_mask *set, signal_mask *old);

/* Around an exec or a spawn, makes what the program believes of SIGPROF real. */
struct inherited_signal {
    bool blocked, ignored;
};
struct inherited_signal signals_before_exec(void);
void signals_after_exec(struct inherited_signal inherited);
