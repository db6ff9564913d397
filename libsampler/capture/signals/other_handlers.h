/* The program's handlers for signals other than SIGPROF. While we sample, what the kernel is given
 * differs from what the program sees: SIGPROF is not blocked in them, so that they are sampled too,
 * and they go through a relay. That tells an open call that the signal has ended it, and finds the
 * stack for SA_ONSTACK; see handler/signal_stack.h. Signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* sigaction, for such a signal. */
int other_handler_action(int signal, const struct sigaction *action, struct sigaction *old);

/* Turns those differences on or off, and applies that to the handlers that are set. It is also
 * needed when the program starts or ceases to handle SIGPROF. */
void other_handlers_review(bool adapted);

bool other_handler_is_adapted(int signal);

/* After `handler` was set in some other way. Returns `old`, as the program knows it. */
sighandler_t other_handler_replaced(int signal, sighandler_t old, sighandler_t handler);
