/* The perf events on a tree of processes. Each thread has one of each role for each CPU, and what
 * it starts inherits them. The kernel removes them all when our descriptors close. */
#pragma once

#include "perf/access.h"
#include "perf/rings.h"

enum event_role {
    ROLE_SAMPLES,  /* of the measure */
    ROLE_WAITS,    /* in wall mode: the stack at each context switch */
    ROLE_TRACKING, /* forks, execs, mappings of code, context switches and exits */
    EVENT_ROLES
};
enum { SAMPLING_ROLES = ROLE_TRACKING, LARGEST_STACK_COPY = 65528 };

/* What can be changed only by opening new events. */
struct tuning {
    uint32_t stack_bytes;
    uint64_t period_ns;    /* of the clock */
    uint32_t event_period; /* 0 for a hardware counter, whose period the kernel fits to the rate */
};

/* The ids of the events of one role that were opened together. */
struct event_series {
    uint64_t first_id, last_id;
    enum event_role role;
    uint64_t period; /* the weight of a sample; 0 if each says its own */
};

struct events {
    struct perf_request request;
    struct perf_access access;
    struct rings rings;
    struct tuning tuning;
    GArray *descriptors[EVENT_ROLES]; /* of int */
    GArray *series;
    GHashTable *refused;   /* the pids of descendants that we may not sample */
    uint64_t lost_earlier; /* by events that were replaced */
};

/* `request`, `access` and `tuning` must be set, and the rest zero. `pids` holds one process, and
 * gains its descendants. With `at_exec`, events start at its next exec. */
bool events_open(struct events *events, GArray *pids, bool at_exec, GError **error);
void events_close(struct events *events);

/* Replaces the sampling events of these processes. If that fails the old ones stay. */
bool events_retune(struct events *events, GArray *pids, struct tuning tuning);

/* Ends all events, and keeps the rings. */
void events_stop(struct events *events);

/* NULL for an event that was given up. */
const struct event_series *events_series_of(const struct events *events, uint64_t id);

struct event_counts {
    uint64_t events; /* since the last retuning */
    uint64_t lost; /* all the samples that have found no room; 0 if the kernel is too old to say */
};
struct event_counts events_count(const struct events *events);
