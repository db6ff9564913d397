/* What the kernel lets us sample, and what to tell the user when it refuses. */
#pragma once

#include "arch/kernel_names.h"
#include "format/measures.h"

#include <glib.h>
#include <linux/perf_event.h>

/* Its messages name the cause and the remedy. */
#define PERF_ERROR (perf_error_quark())
GQuark perf_error_quark(void);
enum perf_error { PERF_ERROR_REFUSED, PERF_ERROR_NO_EVENT, PERF_ERROR_NO_PROCESS };

struct perf_request {
    enum measure measure; /* time, or an event */
    enum sampling_clock clock;
    uint32_t rate_hz;
    /* The user's own command line, if running it as root would do no more than profile; or NULL. */
    const char *command;
};

struct perf_access {
    bool sees_kernel;
    bool counts_losses; /* an event can be asked how many of its samples found no room */
};

/* Refuses a /proc that belongs to another pid namespace. */
bool perf_proc_check(GError **error);

bool perf_access_check(const struct perf_request *request, struct perf_access *access,
                       GError **error);

/* Whether `pid` is a process that can be sampled at all. */
bool perf_target_check(int pid, GError **error);

/* For an event on `pid`, or a ring, that could not be opened for the errno value `cause`. */
void perf_explain_event_failure(const struct perf_request *request, int pid, int cause,
                                GError **error);
void perf_explain_ring_failure(const struct perf_request *request, int cause, GError **error);

/* Sets `type` and `config` to the kernel's names for the measure. */
void perf_choose_event(struct perf_event_attr *attributes, enum measure measure);
