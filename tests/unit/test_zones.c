/* Zone figures, from raw recordings that are built by hand. */
#include "format/zones.h"
#include "tests/unit/support/recording_builder.h"
#include "view/zone_summary.h"

#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { CAPACITY = 4 << 20, MOST_TIMINGS = 600 };

struct scene {
    struct recording_header *recording;
    struct process_block *process;
    struct zone_path_block *path;
};

static struct scene build_scene(void)
{
    struct scene scene = {.recording = built_recording(SAMPLING_CPU, CAPACITY)};
    scene.process = built_process(scene.recording, 1, RECORDING_START_NS, "app");
    scene.path = built_block(scene.recording, BLOCK_ZONE_PATH, BLOCK_MIN_SIZE, NULL);
    scene.path->block.count = g_strlcpy(scene.path->name, "zone", 8) + 1;
    return scene;
}

/* A new thread with these timings, in the layout that docs/format.md gives. */
static struct zone_totals_block *add_timings(const struct scene *scene, const uint64_t *durations,
                                             size_t count)
{
    struct recording_header *recording = scene->recording;
    struct thread_block *thread = built_thread(recording, scene->process, 1);
    struct zone_totals_block *totals = built_block(recording, BLOCK_ZONE_TOTALS, 256, thread);
    struct zone_histogram_block *stretches[ZONE_BUCKETS / ZONE_BLOCK_BUCKETS + 1] = {0};
    struct zone_sums sums = {.min_ns = UINT64_MAX, .latest_ns = durations[count - 1]};
    __uint128_t squares = 0;
    for (size_t i = 0; i < count; i++) {
        sums.sum_ns += durations[i];
        sums.min_ns = MIN(sums.min_ns, durations[i]);
        sums.max_ns = MAX(sums.max_ns, durations[i]);
        squares += (__uint128_t)durations[i] * durations[i];
        uint32_t bucket = zone_bucket_of(durations[i]), place = bucket % ZONE_BLOCK_BUCKETS;
        struct zone_histogram_block **stretch = &stretches[bucket / ZONE_BLOCK_BUCKETS];
        if (!*stretch)
            *stretch = built_block(recording, BLOCK_ZONE_HISTOGRAM, sizeof **stretch, thread);
        (*stretch)->totals = recording_ref_of(recording, totals);
        (*stretch)->first_bucket = bucket - place;
        (*stretch)->timings[place] += i + 1 < count;
    }
    sums.squares_low = squares;
    sums.squares_high = squares >> 64;
    totals->path = recording_ref_of(recording, scene->path);
    totals->timings = count;
    totals->sums[count & 1] = sums;
    memset(&totals->sums[~count & 1], 0xff, sizeof sums); /* as a death in mid-write leaves it */
    return totals;
}

static struct profile *load_and_free(const struct scene *scene, GError **error)
{
    struct profile *profile = profile_load_bytes(scene->recording, CAPACITY, "built", NULL, error);
    g_free(scene->recording);
    return profile;
}

static struct zone_summary summarize(const struct scene *scene)
{
    g_autoptr(Profile) profile = load_and_free(scene, NULL);
    assert_non_null(profile);
    g_autoptr(GArray) summaries = zone_summaries(profile, ZONES_BY_NAME, NULL);
    assert_int_equal(summaries->len, 1);
    return g_array_index(summaries, struct zone_summary, 0);
}

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void assert_near(long double value, long double truth, double share)
{
    if (!(fabsl(value - truth) <= truth * share))
        fail_msg("%Lf is not within %g of %Lf", value, share, truth);
}

static void buckets_stand_for_their_durations(void **state)
{
    (void)state;
    uint32_t last = 0;
    for (uint64_t duration = 0; duration < UINT64_MAX / 3 * 2; duration += 1 + duration / 1000) {
        uint32_t bucket = zone_bucket_of(duration);
        assert_in_range(bucket, last, last + 1);
        assert_near(zone_bucket_middle_ns(bucket), duration, 0.008);
        last = bucket;
    }
    assert_int_equal(zone_bucket_of(UINT64_MAX), ZONE_BUCKETS - 1);
}

static void check_figures(struct zone_summary summary, uint64_t *durations, size_t count)
{
    qsort(durations, count, sizeof *durations, compare);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += durations[i];
    long double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += powl(durations[i] - (long double)sum / count, 2);
    assert_int_equal(summary.count, count);
    assert_int_equal(summary.sum_ns, sum);
    assert_int_equal(summary.min_ns, durations[0]);
    assert_int_equal(summary.max_ns, durations[count - 1]);
    size_t middle = (count * 50 + 99) / 100 - 1, tail = (count * 99 + 99) / 100 - 1;
    assert_near(summary.p50_ns, durations[middle], 0.01);
    assert_near(summary.p99_ns, durations[tail], 0.01);
    assert_near(summary.std_ns, sqrtl(squares / (count - 1)), 1e-4);
}

/* Half of the rounds have a spread of nanoseconds around a minute, where floating point cancels. */
static void figures_hold_however_the_timings_are_split(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 100; round++) {
        uint64_t durations[MOST_TIMINGS] = {0};
        size_t count = g_rand_int_range(random, 2, MOST_TIMINGS);
        for (size_t i = 0; i < count; i++)
            durations[i] = round % 2 ? 60000 * MS + g_rand_int_range(random, 0, 20)
                                     : (uint64_t)exp2(g_rand_double_range(random, 0, 44));
        struct scene scene = build_scene();
        for (size_t done = 0, part; done < count; done += part) {
            part = g_rand_int_range(random, 1, count - done + 1);
            add_timings(&scene, durations + done, part);
        }
        check_figures(summarize(&scene), durations, count);
    }
}

static void impossible_totals_are_refused(void **state)
{
    (void)state;
    for (int fault = 0; fault < 3; fault++) {
        struct scene scene = build_scene();
        struct zone_totals_block *totals = add_timings(&scene, (uint64_t[]){5, 7}, 2);
        if (fault == 0)
            scene.path->parent = totals->path;
        else if (fault == 1)
            totals->path = totals->block.owner;
        else
            totals->sums[0].max_ns = 13;
        g_autoptr(GError) error = NULL;
        assert_null(load_and_free(&scene, &error));
        assert_int_equal(error->code, EBADMSG);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buckets_stand_for_their_durations),
        cmocka_unit_test(figures_hold_however_the_timings_are_split),
        cmocka_unit_test(impossible_totals_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
