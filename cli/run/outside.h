/* The commands' side of the outside engine, libsampler/perf/. */
#pragma once

#include "cli/common/command.h"
#include "format/recording_file.h"
#include "perf/engine.h"

/* `event` is an enum measure less MEASURE_PAGE_FAULTS, and starts as NO_EVENT. */
enum { NO_EVENT = -1 };
#define EVENT_OPTION(event)                                                                        \
    {                                                                                              \
        "event", 0, OPTION_CHOICE, event,                                                          \
            "page-faults|context-switches|cycles|instructions|cache-misses|branch-misses",         \
            "Sample on this event instead of time, with the perf engine"                           \
    }

struct perf_request outside_request(const struct settings *settings, int event);

/* Gives NULL, with a message printed, if the process cannot be sampled. */
struct perf_engine *outside_attach(struct perf_request request, int pid);

/* Starts the engine, and has it keep the files that the symbols will need. */
void outside_start(struct perf_engine *engine, const struct recording_file *recording);

/* Returns STATUS_OK, or prints why the text is no process id. */
int parse_pid(const struct command *command, const char *text, int *pid);

/* Becomes readable when the process ends; -1, with errno set, on failure. */
int watch_process(int pid);
