/* The outside engine: samples a tree of processes through perf_event_open, and writes their stacks
 * into a recording. It never stops or signals them, and leaves nothing behind in them. */
#pragma once

#include "perf/access.h"
#include "perf/code_files.h"

struct perf_engine;

/* These two set events on a process, and give NULL with a PERF_ERROR if that cannot be done. The
 * first takes its descendants too. The second is for our own child, which has yet to exec. */
struct perf_engine *perf_engine_attach(const struct perf_request *request, int pid, GError **error);
struct perf_engine *perf_engine_await_exec(const struct perf_request *request, int pid,
                                           char *const *arguments, GError **error);

/* How many descendants of the process may not be sampled. */
unsigned perf_engine_count_refusals(const struct perf_engine *engine);

bool perf_engine_sees_kernel(const struct perf_engine *engine);

/* Records, on a thread of its own, within the recording's window and pauses. */
void perf_engine_start(struct perf_engine *engine, struct recording_header *recording,
                       size_t mapped_size, module_listener *listener);

/* The recording lags by a moment, which this makes up. From any thread. */
void perf_engine_catch_up(struct perf_engine *engine);

/* The least pid that is still being sampled; 0 if none is. */
int perf_engine_find_survivor(struct perf_engine *engine);

/* Writes the last samples, and lets go of the processes. Takes NULL, or one that never started. */
void perf_engine_destroy(struct perf_engine *engine);
