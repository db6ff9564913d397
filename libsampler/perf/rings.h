/* The buffers that the kernel writes records into: two for each CPU, so that a flood of samples
 * cannot push out the records that say what their addresses mean. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

enum ring_kind { RING_SAMPLES, RING_TRACKING, RING_KINDS };

struct ring {
    enum ring_kind kind;
    int cpu;
    int fd; /* of an idle event of our own, which keeps the ring while other events come and go */
    struct perf_event_mmap_page *page;
    uint8_t *data;
    uint64_t size, head, tail;
    uint64_t next_ns; /* the time of the record at `tail` */
};

struct rings {
    struct ring *all;
    unsigned count;
    bool was_busy;  /* in the last drain, some ring of samples was a quarter full */
    bool was_full;  /* or had no room for another, so that the kernel may have dropped some */
    uint64_t *copy; /* of a record that wraps round */
};

/* What every event must have to share a ring, and for its records to be put in order. */
void rings_prepare_attributes(struct perf_event_attr *attributes);

/* Takes smaller rings if the limit on locked memory demands it. False, with errno set, if even the
 * smallest are refused. */
bool rings_open(struct rings *rings, uint64_t wanted_bytes);
void rings_close(struct rings *rings);

/* Waits until a ring is a quarter full, `fd` is readable or the time is up. */
void rings_wait(const struct rings *rings, int fd, uint64_t timeout_ns);

typedef void record_handler(void *context, const struct ring *ring,
                            const struct perf_event_header *record, uint64_t time_ns);

/* Passes on the records up to a time that has passed, in order of time. */
void rings_drain(struct rings *rings, uint64_t until_ns, record_handler *handle, void *context);

/* As the system call, which libc does not wrap. */
int perf_event_open(struct perf_event_attr *attributes, int tid, int cpu);
