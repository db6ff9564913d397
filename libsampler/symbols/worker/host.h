/* Runs the pool of workers away from a user's program.
 *
 * Forking that program would run its fork handlers, send it SIGCHLD and make it fault in all its
 * pages again. So when this code is in a shared library, the dynamic loader starts that library as
 * a fresh program, the host, and the host forks. */
#pragma once

#include "symbols/worker/pool.h"

/* Does what pool_run does. False, with nothing done, if this code is part of the main program or
 * no host could be started. */
bool host_run(struct lookup_job *jobs, size_t count);

/* The library's entry point: reads requests on stdin, and writes answers on stdout. */
_Noreturn void symbol_host_start(void);
