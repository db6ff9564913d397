/* Starting the command as if we were not there, standing in for it, and ending as it did. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Comes first. From here on signals wait for us, in every thread, instead of ending us. */
void hold_signals(void);

/* Lets signals end us again, once that would lose nothing. Those that came already are dropped. */
void release_signals(void);

/* Whether a signal that asks for an end, such as Ctrl-C's, has come since hold_signals. */
bool was_asked_to_end(void);

/* Becomes readable once such a signal has come, and leaves it pending. For when there is no child
 * to stand in for: Ctrl-Z stops us again. */
int watch_requests_to_end(void);

/* Runs `path` with the signal mask and dispositions that we came with. Returns -1, with errno set,
 * if the fork or the exec failed. The exec waits for `before_exec`, unless that is NULL. */
pid_t child_start(const char *path, char *const *arguments, char *const *environment,
                  void (*before_exec)(pid_t child, void *context), void *context);

/* Lets go of every descriptor that we came with but stderr, so that when the child closes one, its
 * peer notices. */
void leave_descriptors_to_child(void);

/* Passes signals on until the child has ended, and returns its status as waitpid gives it. */
int child_wait(pid_t child);

/* After that: what it used, with all that it waited for. */
const struct rusage *child_usage(void);

/* Dies of the same signal, or returns the same exit status. */
int end_as(int wait_status);

/* For when a profile was lost: the command's own failure if it failed, and else ours. */
int or_our_failure(int wait_status);
