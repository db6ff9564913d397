#include "capture/handler/code_survey.h"

#include "capture/handler/interruption.h"

#include <dlfcn.h>

enum { MOST_SEGMENTS = 4096, PIECE_BYTES = 64 << 10 };
enum { TIME_SHARE = 16, FIRST_ALLOWANCE_NS = 50000, LONGEST_TURN_NS = 2000000, PAUSE_NS = 50000 };

static struct segment {
    uintptr_t start;
    size_t size;
    uint64_t identity;
} segments[MOST_SEGMENTS];
static uint32_t segment_count;
/* The segment that is being read, above the number of its pieces that are done. Two threads may
 * read the same piece, and so neither needs a lock. */
static uint64_t progress;
static uint64_t spent_ns;
static bool is_risky;
static uint32_t readers, unloaders;

void survey_add(uintptr_t start, size_t size, uint64_t identity)
{
    for (const struct segment *known = segments; known < segments + segment_count; known++)
        if (known->start == start && known->size == size && known->identity == identity)
            return;
    if (segment_count == MOST_SEGMENTS) {
        survey_note_risk();
        return;
    }
    segments[segment_count] = (struct segment){start, size, identity};
    __atomic_store_n(&segment_count, segment_count + 1, __ATOMIC_RELEASE);
}

void survey_note_risk(void)
{
    __atomic_store_n(&is_risky, true, __ATOMIC_RELAXED);
}

enum survey_result survey_result(void)
{
    uint64_t done = __atomic_load_n(&progress, __ATOMIC_ACQUIRE) >> 32;
    if (__atomic_load_n(&is_risky, __ATOMIC_RELAXED))
        return CODE_RISKY;
    return done < __atomic_load_n(&segment_count, __ATOMIC_ACQUIRE) ? CODE_UNREAD : CODE_CLEAN;
}

/* Whoever waits on a futex must expect to be woken for nothing. */
static bool is_risky_call(const struct call_site *site)
{
    if (site->likely_number == UNKNOWN_CALL)
        return !site->among_data;
    return site->likely_number != SYS_futex && state_in_system_call(site->likely_number);
}

static bool piece_is_risky(const struct segment *segment, size_t offset)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)segment->start, &object) != 0 ||
        segment->start + segment->size > (uintptr_t)object.dlfo_map_end)
        return false; /* it has been unloaded */
    size_t before = offset ? CALL_BYTES_BEFORE : 0, size = segment->size - offset;
    size = before + (size < PIECE_BYTES + CALL_BYTES_AFTER ? size : PIECE_BYTES + CALL_BYTES_AFTER);
    const uint8_t *code = (const uint8_t *)segment->start + offset - before;
    struct memory memory = {0};
    for (size_t at = 0; at < size; at += PAGE_BYTES)
        if (!memory_probe(&memory, (uintptr_t)code + at,
                          size - at < PAGE_BYTES ? size - at : PAGE_BYTES))
            return true;
    struct call_site site;
    for (size_t at = before; (at = code_find_call(code, size, at)) < size; at++)
        if (call_site_read(code, size, at, &site) && is_risky_call(&site))
            return true;
    return false;
}

static void read_piece(void)
{
    uint64_t at = __atomic_load_n(&progress, __ATOMIC_RELAXED);
    if (at >> 32 >= __atomic_load_n(&segment_count, __ATOMIC_ACQUIRE))
        return;
    const struct segment *segment = &segments[at >> 32];
    size_t offset = (size_t)(uint32_t)at * PIECE_BYTES;
    if (piece_is_risky(segment, offset))
        survey_note_risk();
    uint64_t next = offset + PIECE_BYTES < segment->size ? at + 1 : (at | UINT32_MAX) + 1;
    __atomic_compare_exchange_n(&progress, &at, next, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

uint64_t survey_advance(void)
{
    if (survey_result() != CODE_UNREAD)
        return 0;
    uint64_t allowed_ns = FIRST_ALLOWANCE_NS + cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID) / TIME_SHARE;
    uint64_t used_ns = __atomic_load_n(&spent_ns, __ATOMIC_RELAXED);
    if (used_ns >= allowed_ns)
        return 0;
    uint64_t turn_ns =
        allowed_ns - used_ns < LONGEST_TURN_NS ? allowed_ns - used_ns : LONGEST_TURN_NS;
    uint64_t blocks = thread_usage().ru_nvcsw, cpu_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t start_ns = monotonic_ns(), took_ns = 0;
    __atomic_fetch_add(&readers, 1, __ATOMIC_SEQ_CST);
    while (took_ns < turn_ns && survey_result() == CODE_UNREAD &&
           !__atomic_load_n(&unloaders, __ATOMIC_SEQ_CST)) {
        read_piece();
        took_ns = monotonic_ns() - start_ns;
    }
    __atomic_fetch_sub(&readers, 1, __ATOMIC_RELEASE);
    cpu_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    /* Waiting for the disk counts, and waiting for a core does not. */
    bool has_waited = (uint64_t)thread_usage().ru_nvcsw != blocks;
    __atomic_fetch_add(&spent_ns, has_waited ? took_ns : cpu_ns, __ATOMIC_RELAXED);
    return cpu_ns;
}

void survey_suspend(void)
{
    __atomic_fetch_add(&unloaders, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&readers, __ATOMIC_SEQ_CST) && !in_vfork_child())
        sleep_briefly(PAUSE_NS);
}

void survey_resume(void)
{
    __atomic_fetch_sub(&unloaders, 1, __ATOMIC_RELEASE);
}

void survey_forget_readers(void)
{
    if (readers)
        readers = 0;
}
