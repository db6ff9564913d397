#include "perf/rings.h"

#include "format/nanoseconds.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    LARGEST_RECORD = 1 << 16,
    SMALLEST_RING = 256 << 10, /* with its tracking ring, within what any user may lock for a CPU */
    ROOMY_RING = 1 << 20,
    BYTES_FOR_ALL_CPUS = 32 << 20,
    LARGEST_TRACKING_RING = 2 << 20,
};
#define NO_RECORD UINT64_MAX

int perf_event_open(struct perf_event_attr *attributes, int tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

void rings_prepare_attributes(struct perf_event_attr *attributes)
{
    attributes->size = sizeof *attributes;
    attributes->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
    attributes->sample_id_all = attributes->use_clockid = attributes->exclude_hv = true;
    attributes->clockid = CLOCK_MONOTONIC;
}

static bool open_ring(struct ring *ring)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = true,
                                         .exclude_kernel = true,
                                         .watermark = true,
                                         .wakeup_watermark = ring->size / 4};
    rings_prepare_attributes(&attributes);
    if ((ring->fd = perf_event_open(&attributes, 0, ring->cpu)) < 0)
        return false;
    ring->page =
        mmap(NULL, getpagesize() + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (ring->page == MAP_FAILED) {
        int error = errno;
        close(ring->fd);
        errno = error;
        return false;
    }
    ring->data = (uint8_t *)ring->page + getpagesize();
    return true;
}

static bool open_rings(struct rings *rings, int cpus, uint64_t size, uint64_t tracking_size)
{
    *rings = (struct rings){.all = g_new(struct ring, (size_t)RING_KINDS * cpus),
                            .copy = g_malloc(LARGEST_RECORD)};
    const uint64_t sizes[RING_KINDS] = {size, tracking_size};
    for (int i = 0; i < RING_KINDS * cpus; i++) {
        struct ring *ring = &rings->all[rings->count];
        *ring = (struct ring){i % RING_KINDS, i / RING_KINDS, .size = sizes[i % RING_KINDS]};
        if (open_ring(ring)) {
            rings->count++;
        } else if (errno != ENODEV) { /* the CPU is offline */
            int error = errno;
            rings_close(rings);
            errno = error;
            return false;
        }
    }
    return true;
}

bool rings_open(struct rings *rings, uint64_t wanted_bytes)
{
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    uint64_t size = ROOMY_RING;
    while (size < wanted_bytes && 2 * size * cpus <= BYTES_FOR_ALL_CPUS)
        size *= 2;
    while (size > SMALLEST_RING && size * cpus > BYTES_FOR_ALL_CPUS)
        size /= 2;
    for (;; size /= 2) {
        if (open_rings(rings, cpus, size, MIN(size / 2, LARGEST_TRACKING_RING)))
            return true;
        if (size == SMALLEST_RING || (errno != EPERM && errno != ENOMEM))
            return false;
        /* At a high rate, the samples have more need of what may be locked. */
        if (wanted_bytes >= 2 * size && size >= 4 * ROOMY_RING &&
            open_rings(rings, cpus, size, size / 16))
            return true;
    }
}

void rings_close(struct rings *rings)
{
    for (struct ring *ring = rings->all; ring < rings->all + rings->count; ring++) {
        munmap(ring->page, getpagesize() + ring->size);
        close(ring->fd);
    }
    g_free(rings->all);
    g_free(rings->copy);
    *rings = (struct rings){0};
}

void rings_wait(const struct rings *rings, int fd, uint64_t timeout_ns)
{
    struct pollfd watched[rings->count + 1];
    for (unsigned i = 0; i <= rings->count; i++)
        watched[i] = (struct pollfd){i < rings->count ? rings->all[i].fd : fd, .events = POLLIN};
    const struct timespec timeout = {(time_t)(timeout_ns / NS_PER_SECOND),
                                     (long)(timeout_ns % NS_PER_SECOND)};
    ppoll(watched, rings->count + 1, &timeout, NULL);
}

static void *byte_at(const struct ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

/* A sample starts with its task, time and event; any other record ends with them. */
static void find_next_time(struct ring *ring)
{
    const struct perf_event_header *record = byte_at(ring, ring->tail);
    ring->next_ns = NO_RECORD;
    if (ring->tail != ring->head)
        ring->next_ns = *(uint64_t *)byte_at(
            ring, ring->tail + (record->type == PERF_RECORD_SAMPLE ? 16 : record->size - 16));
}

static const struct perf_event_header *whole_record(struct rings *rings, const struct ring *ring)
{
    const struct perf_event_header *record = byte_at(ring, ring->tail);
    size_t before_end = ring->data + ring->size - (const uint8_t *)record;
    if (record->size <= before_end)
        return record;
    memcpy(rings->copy, record, before_end);
    memcpy((uint8_t *)rings->copy + before_end, ring->data, record->size - before_end);
    return (const struct perf_event_header *)rings->copy;
}

static void read_head(struct rings *rings, struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    uint64_t used = ring->head - ring->tail;
    rings->was_busy |= ring->kind == RING_SAMPLES && used >= ring->size / 4;
    rings->was_full |= ring->kind == RING_SAMPLES && used + LARGEST_RECORD >= ring->size;
}

void rings_drain(struct rings *rings, uint64_t until_ns, record_handler *handle, void *context)
{
    struct ring *pending[rings->count + 1];
    unsigned count = 0;
    rings->was_busy = rings->was_full = false;
    for (struct ring *ring = rings->all; ring < rings->all + rings->count; ring++) {
        read_head(rings, ring);
        find_next_time(ring);
        if (ring->next_ns <= until_ns)
            pending[count++] = ring;
    }
    while (count > 0) {
        unsigned first = 0;
        for (unsigned i = 1; i < count; i++)
            first = pending[i]->next_ns < pending[first]->next_ns ? i : first;
        struct ring *ring = pending[first];
        const struct perf_event_header *record = whole_record(rings, ring);
        handle(context, ring, record, ring->next_ns);
        ring->tail += record->size;
        __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
        find_next_time(ring);
        if (ring->next_ns > until_ns)
            pending[first] = pending[--count];
    }
}
