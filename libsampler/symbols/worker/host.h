/* Runs the pool of workers in a fresh process, the host, for a caller that must not fork.
 *
 * That is one with threads; and a user's program, since forking it would run its fork handlers,
 * send it SIGCHLD and make it fault in all its pages again. The host is the program that this code
 * is part of, or its shared library, which the dynamic loader starts as a program. */
#pragma once

#include "symbols/worker/pool.h"

/* Whether this code is in a shared library, and so in a user's program. */
bool host_is_library(void);

/* Does what pool_run does. `downloads_fd` is from downloads_prepare. False, with nothing done, if
 * no host could be started. */
bool host_run(struct lookup_job *jobs, size_t count, int downloads_fd);

/* The host's entry point: reads requests on stdin, and writes answers on stdout. */
_Noreturn void symbol_host_start(void);
