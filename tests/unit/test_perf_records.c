/* The perf engine on made-up records, for what a kernel cannot be made to do on cue. */
#include "perf/cpu_time.h"
#include "perf/records.h"
#include "profile/summary.h"
#include "tests/unit/support/recording_builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define AT(milliseconds) (RECORDING_START_NS + (milliseconds)*MS)

/* No process has this id, so /proc adds nothing. Two series of events have ids from 10 and 20. */
enum { PID = 0x7fff0000, OLD_EVENT = 10, NEW_EVENT = 20 };

struct fixture {
    struct events events;
    struct tracker tracker;
    struct profile *profile;
};

static void apply(struct fixture *fixture, enum ring_kind kind, const void *record,
                  uint64_t time_ns)
{
    records_apply(&fixture->tracker, &(struct ring){.kind = kind}, record, time_ns);
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = g_new0(struct fixture, 1);
    const struct event_series series[] = {{OLD_EVENT, OLD_EVENT + 9, ROLE_SAMPLES, 0},
                                          {NEW_EVENT, NEW_EVENT + 9, ROLE_SAMPLES, 0}};
    fixture->events.series = g_array_append_vals(g_array_new(0, 0, sizeof *series), series, 2);
    struct tracker *tracker = &fixture->tracker;
    tracker->writer = built_writer(built_recording(SAMPLING_CPU, 1 << 20));
    tracker->writer.recording->tick_ns = 4 * MS;
    tracker->writer.node_index = g_aligned_alloc0(1, sizeof(struct node_index), PAGE_BYTES);
    tracker->events = &fixture->events;
    tracker->period_ns = fixture->events.tuning.period_ns = MS;
    tracker->active = true;
    tracker_init(tracker, NULL);
    cpu_time_switch_in(tasks_exec(tracker, PID, "app", AT(0)), 0, AT(0));
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    tracker_deinit(&fixture->tracker);
    g_aligned_free(fixture->tracker.writer.node_index);
    g_free(fixture->tracker.writer.recording);
    g_array_unref(fixture->events.series);
    profile_destroy(fixture->profile);
    g_free(fixture);
    return 0;
}

/* In the kernel, with no user registers. */
static void sample(struct fixture *fixture, int tid, uint64_t event, uint64_t period_ns,
                   uint64_t time_ns)
{
    const struct {
        struct perf_event_header header;
        int32_t pid, tid;
        uint64_t time_ns, event, period_ns, address_count, address, abi;
    } record = {{.type = PERF_RECORD_SAMPLE}, PID, tid, time_ns, event, period_ns, 1, 1, 0};
    apply(fixture, RING_SAMPLES, &record, time_ns);
}

static void task(struct fixture *fixture, uint32_t type, int tid, uint64_t time_ns)
{
    const struct {
        struct perf_event_header header;
        int32_t pid, parent_pid, tid, parent_tid;
    } record = {{.type = type}, PID, PID, tid, PID};
    apply(fixture, RING_TRACKING, &record, time_ns);
}

static struct profile_summary finish(struct fixture *fixture, uint64_t time_ns)
{
    cpu_time_settle(&fixture->tracker, time_ns, false);
    records_end_all(&fixture->tracker, time_ns);
    const struct recording_header *recording = fixture->tracker.writer.recording;
    fixture->profile = profile_load_bytes(recording, recording->used, "made", NULL, NULL);
    assert_non_null(fixture->profile);
    return profile_summarize(fixture->profile);
}

static void time_without_samples_is_the_kernels_but_for_the_period_under_way(void **state)
{
    struct fixture *fixture = *state;
    sample(fixture, PID, OLD_EVENT, MS, AT(1));
    struct profile_summary summary = finish(fixture, AT(100));
    assert_int_equal(summary.cpu_ns, 100 * MS);
    assert_int_equal(summary.weight, 99 * MS);
}

static void throttled_samples_are_lost_and_not_the_kernels(void **state)
{
    struct fixture *fixture = *state;
    for (uint64_t tick = 0; tick < 100; tick += 4) {
        sample(fixture, PID, OLD_EVENT, MS, AT(tick + 1));
        apply(fixture, RING_SAMPLES, &(struct perf_event_header){.type = PERF_RECORD_THROTTLE},
              AT(tick + 1));
        apply(fixture, RING_SAMPLES, &(struct perf_event_header){.type = PERF_RECORD_UNTHROTTLE},
              AT(tick + 4));
    }
    struct profile_summary summary = finish(fixture, AT(100));
    assert_int_equal(summary.samples, 25);
    assert_int_equal(summary.losses[LOSS_THROTTLED], 75);
    assert_int_equal(summary.lost_samples, 75);
}

static void of_a_threads_events_only_one_counts_at_a_time(void **state)
{
    struct fixture *fixture = *state;
    for (uint64_t at = 1; at <= 10; at++) {
        if (at > 5)
            sample(fixture, PID, NEW_EVENT, MS, AT(at));
        sample(fixture, PID, OLD_EVENT + 1, MS, AT(at));
        sample(fixture, PID, OLD_EVENT, MS, AT(at));
        sample(fixture, PID, NEW_EVENT + 10, MS, AT(at));
    }
    assert_int_equal(finish(fixture, AT(10)).samples, 10);
}

static void threads_shorter_than_a_period_get_their_share_of_faster_samples(void **state)
{
    enum { THREADS = 2000 };
    struct fixture *fixture = *state;
    g_rand_set_seed(fixture->tracker.random, 1);
    for (int i = 1; i <= THREADS; i++) {
        task(fixture, PERF_RECORD_FORK, PID + i, AT(0));
        sample(fixture, PID + i, OLD_EVENT, MS / 4, AT(0));
        task(fixture, PERF_RECORD_EXIT, PID + i, AT(0));
    }
    struct profile_summary summary = finish(fixture, AT(0));
    assert_in_range(summary.samples, THREADS / 4 - 80, THREADS / 4 + 80);
    assert_int_equal(summary.weight, summary.samples * MS);
}

static void threads_whose_exit_went_unheard_are_ended(void **state)
{
    struct fixture *fixture = *state;
    task(fixture, PERF_RECORD_FORK, PID + 1, AT(1));
    const uint64_t lost[] = {PERF_RECORD_LOST, OLD_EVENT, 3};
    apply(fixture, RING_TRACKING, lost, AT(2));
    assert_true(fixture->tracker.lost_track);
    records_survey(&fixture->tracker, PID, AT(2));
    assert_null(tasks_find_process(&fixture->tracker, PID));
    struct profile_summary summary = finish(fixture, AT(100));
    assert_true(summary.losses[LOSS_TRACKING] == 3 && summary.lost_samples == 0);
}

static void new_code_replaces_just_what_it_covers(void **state)
{
    enum { PAGES = 64 };
    struct fixture *fixture = *state;
    struct address_space *space = tasks_find_process(&fixture->tracker, PID)->space;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    bool mapped[PAGES + 8] = {0};
    for (int round = 0; round < 30; round++) {
        uint64_t first = g_rand_int_range(random, 0, PAGES), count = g_rand_int_range(random, 1, 5);
        address_space_map(
            space, PID,
            &(struct mapping){first * PAGE_BYTES, (first + count) * PAGE_BYTES, .path = ""});
        memset(mapped + first, true, count);
        for (uint64_t page = 0; page < G_N_ELEMENTS(mapped); page++)
            assert_int_equal(address_space_has_code(space, page * PAGE_BYTES), mapped[page]);
    }
    finish(fixture, AT(0));
}

#define RECORDS_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDS_TEST(time_without_samples_is_the_kernels_but_for_the_period_under_way),
        RECORDS_TEST(throttled_samples_are_lost_and_not_the_kernels),
        RECORDS_TEST(of_a_threads_events_only_one_counts_at_a_time),
        RECORDS_TEST(threads_shorter_than_a_period_get_their_share_of_faster_samples),
        RECORDS_TEST(threads_whose_exit_went_unheard_are_ended),
        RECORDS_TEST(new_code_replaces_just_what_it_covers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
