/* What the reader makes of raw recordings that are built by hand. */
#include "format/active_clock.h"
#include "format/generation.h"
#include "profile/summary.h"
#include "tests/unit/support/recording_builder.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

#define AT(milliseconds) (RECORDING_START_NS + (milliseconds)*MS)

/* One thread of one process, whose `main` calls `leaf`, with no samples yet. */
struct scene {
    struct recording_header *recording;
    struct module_block *module;
    struct process_block *process;
    struct thread_block *thread;
    struct nodes_block *nodes;
    struct node_record *main, *leaf;
    struct samples_block *samples;
    struct profile *profile; /* the last one loaded */
    GError *error;
};

static int set_up(void **state)
{
    struct scene *scene = *state = g_new0(struct scene, 1);
    struct recording_header *recording = scene->recording = built_recording(SAMPLING_WALL, 1 << 20);
    scene->module = built_module(recording, "/app");
    /* A turn asks the kernel whether the process still lives. */
    scene->process = built_process(recording, getpid(), AT(0), "app it's");
    scene->thread = built_thread(recording, scene->process, getpid());
    scene->nodes = built_block(recording, BLOCK_NODES, 1024, scene->thread);
    scene->main = built_node(recording, scene->nodes, NULL, scene->module, 0x100);
    scene->leaf = built_node(recording, scene->nodes, scene->main, scene->module, 0x200);
    scene->samples = built_block(recording, BLOCK_SAMPLES, 1024, scene->thread);
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    profile_destroy(scene->profile);
    g_clear_error(&scene->error);
    g_free(scene->recording);
    g_free(scene);
    return 0;
}

static bool load_part(struct scene *scene, size_t size, bool previous)
{
    profile_destroy(scene->profile);
    g_clear_error(&scene->error);
    g_autofree void *exact = g_memdup2(scene->recording, size);
    struct load_options options = {.timeline = true, .previous_generation = previous};
    scene->profile = profile_load_bytes(exact, size, "made.data", &options, &scene->error);
    return scene->profile;
}

static struct profile_summary load(struct scene *scene, bool previous)
{
    if (!load_part(scene, scene->recording->used, previous))
        fail_msg("%s", scene->error->message);
    return profile_summarize(scene->profile);
}

static struct sample_record *sample(struct scene *scene, uint64_t time_ns)
{
    return built_sample(scene->recording, scene->samples, scene->leaf, time_ns);
}

static void blocked(struct scene *scene, uint64_t from_ns, uint64_t until_ns)
{
    struct sample_record *record = sample(scene, until_ns);
    record->weight = until_ns - from_ns;
    record->state = STATE_SLEEP;
}

static void begin_wait(struct scene *scene, uint64_t time_ns)
{
    scene->thread->wait_stack = recording_ref_of(scene->recording, scene->leaf);
    scene->thread->wait_state = STATE_IO;
    scene->thread->wait_since_active_ns = time_ns - RECORDING_START_NS;
}

static void turn(struct scene *scene, uint64_t time_ns)
{
    assert_true(recording_turn(scene->recording, time_ns));
    scene->samples = built_block(scene->recording, BLOCK_SAMPLES, 1024, scene->thread);
}

static void equal_stacks_become_one_trace(void **state)
{
    struct scene *scene = *state;
    sample(scene, AT(1));
    struct module_block *again = built_module(scene->recording, "/app");
    struct node_record *main = built_node(scene->recording, scene->nodes, NULL, again, 0x100);
    scene->leaf = built_node(scene->recording, scene->nodes, main, again, 0x200);
    sample(scene, AT(2));

    assert_int_equal(load(scene, false).weight, 2 * MS);
    assert_int_equal(PROFILE_COUNT(scene->profile, module), 1);
    assert_int_equal(PROFILE_COUNT(scene->profile, node), 2);
    assert_int_equal(PROFILE_COUNT(scene->profile, trace), 1);
    assert_string_equal(PROFILE_AT(scene->profile, run, 0)->command, "app 'it'\\''s'");
}

static void events_follow_time_and_not_the_order_of_blocks(void **state)
{
    struct scene *scene = *state;
    sample(scene, AT(9));
    scene->samples = built_block(scene->recording, BLOCK_SAMPLES, 128, scene->thread);
    sample(scene, AT(4));
    assert_int_equal(load(scene, false).wall_ns, 9 * MS);
    assert_int_equal(PROFILE_AT(scene->profile, event, 0)->time_ns, 4 * MS);
    assert_int_equal(PROFILE_AT(scene->profile, event, 1)->time_ns, 9 * MS);
}

static void a_wait_counts_once_a_period_and_at_least_once(void **state)
{
    struct scene *scene = *state;
    blocked(scene, AT(0), AT(10) + MS * 6 / 10);
    blocked(scene, AT(20), AT(20) + MS / 10);
    assert_int_equal(load(scene, false).samples, 11 + 1);
}

static void an_open_wait_ends_with_its_thread_its_process_or_the_recording(void **state)
{
    struct scene *scene = *state;
    begin_wait(scene, AT(10));
    scene->recording->end_ns = AT(100);
    assert_int_equal(load(scene, false).state_ns[STATE_IO], 90 * MS);
    built_process(scene->recording, getpid(), AT(70), "successor");
    assert_int_equal(load(scene, false).state_ns[STATE_IO], 60 * MS);
    scene->process->end_ns = AT(50);
    assert_int_equal(load(scene, false).state_ns[STATE_IO], 40 * MS);
    scene->thread->end_ns = AT(30);
    assert_int_equal(load(scene, false).state_ns[STATE_IO], 20 * MS);
}

static void an_open_wait_does_not_grow_during_a_pause(void **state)
{
    struct scene *scene = *state;
    begin_wait(scene, AT(10));
    recording_set_paused(scene->recording, true, AT(20));
    recording_set_paused(scene->recording, false, AT(95));
    scene->recording->end_ns = AT(100);
    struct profile_summary summary = load(scene, false);
    assert_int_equal(summary.weight, 15 * MS);
    assert_int_equal(summary.wall_ns, 25 * MS);
}

static void a_wait_across_a_turn_is_split_and_never_counted_twice(void **state)
{
    struct scene *scene = *state;
    begin_wait(scene, AT(10));
    turn(scene, AT(100));
    assert_int_equal(load(scene, true).weight, 90 * MS);

    /* The writer has published the sample, but has not cleared the wait yet. */
    blocked(scene, AT(10), AT(130));
    assert_int_equal(load(scene, true).weight, 90 * MS);
    scene->thread->wait_stack = 0;
    assert_int_equal(load(scene, true).weight, 90 * MS);
    assert_int_equal(load(scene, false).weight, 30 * MS);
}

static void a_generation_has_only_its_own_samples_threads_and_time(void **state)
{
    struct scene *scene = *state;
    sample(scene, AT(1));
    built_thread(scene->recording, scene->process, 8)->end_ns = AT(5);
    scene->thread->cpu_ns[0] = 4 * MS;
    turn(scene, AT(10));
    sample(scene, AT(11));
    sample(scene, AT(12));
    scene->thread->cpu_ns[1] = 2 * MS;

    struct profile_summary earlier = load(scene, true), later = load(scene, false);
    assert_true(earlier.samples == 1 && earlier.threads == 2 && earlier.unsampled_ns == 3 * MS);
    assert_true(later.samples == 2 && later.threads == 1 && later.unsampled_ns == 0);
    assert_int_equal(PROFILE_AT(scene->profile, event, 0)->time_ns, MS);
}

static void cpu_time_is_the_greater_of_a_process_and_its_threads(void **state)
{
    struct scene *scene = *state;
    scene->thread->cpu_ns[0] = 5 * MS;
    scene->process->cpu_ns[0] = 7 * MS;
    struct process_block *killed = built_process(scene->recording, 2, AT(1), "killed");
    built_thread(scene->recording, killed, 2)->cpu_ns[0] = 3 * MS;
    assert_int_equal(load(scene, false).cpu_ns, 10 * MS);
}

static void spilled_counts_share_out_their_time_exactly(void **state)
{
    struct scene *scene = *state;
    scene->leaf->spilled = 2;
    scene->main->spilled_below = 1;
    scene->recording->full = FULL_DISK;
    scene->recording->totals[0].spilled_samples = 3;
    scene->recording->totals[0].spilled_ns = 1000;
    struct profile_summary summary = load(scene, false);
    assert_true(summary.samples == 3 && summary.weight == 1000 && summary.threads == 1);
    assert_int_equal(summary.full, FULL_DISK);

    const struct profile *profile = scene->profile;
    uint32_t gap = PROFILE_AT(profile, node, PROFILE_AT(profile, trace, 0)->node)->location;
    assert_int_equal(PROFILE_AT(profile, module, PROFILE_AT(profile, location, gap)->module)->kind,
                     MODULE_GAP);
}

static void only_unanswered_launches_are_unsampled(void **state)
{
    struct scene *scene = *state;
    struct recording_header *recording = scene->recording;
    built_launch(recording, scene->process, 0, AT(1), "/failed");
    built_launch(recording, scene->process, 20, AT(1), "/dynamic");
    built_process(recording, 20, AT(2), "dynamic");
    built_launch(recording, scene->process, 21, AT(3), "/bin/static");
    built_process(recording, 21, AT(4), "fork")->forked = 1;
    assert_int_equal(load(scene, false).unsampled_programs, 1);
    const struct profile_process *last =
        PROFILE_AT(scene->profile, process, PROFILE_COUNT(scene->profile, process) - 1);
    assert_true(last->unsampled);
    assert_string_equal(last->name, "static");
}

static void bad_refs_and_circles_are_counted_as_lost(void **state)
{
    struct scene *scene = *state;
    sample(scene, AT(1));
    sample(scene, AT(2))->stack = UINT32_MAX;
    sample(scene, AT(3))->stack = recording_ref_of(scene->recording, scene->module);
    scene->leaf = built_node(scene->recording, scene->nodes, NULL, scene->module, 0x300);
    scene->leaf->parent = recording_ref_of(scene->recording, scene->leaf);
    sample(scene, AT(4));
    struct profile_summary summary = load(scene, false);
    assert_true(summary.samples == 1 && summary.losses[LOSS_DAMAGED] == 3);
}

static void unpublished_and_unknown_blocks_are_skipped(void **state)
{
    struct scene *scene = *state;
    scene->recording->used += 1024;
    memset((struct block *)built_block(scene->recording, BLOCK_UNPUBLISHED, 512, NULL) + 1, 7, 480);
    built_block(scene->recording, 1000, 256, NULL);
    scene->samples = built_block(scene->recording, BLOCK_SAMPLES, 128, scene->thread);
    sample(scene, AT(1));
    assert_int_equal(load(scene, false).samples, 1);
}

static void a_long_blank_is_a_part_that_never_arrived(void **state)
{
    struct scene *scene = *state;
    sample(scene, AT(1));
    scene->recording->committed = scene->recording->used += BLOCK_MAX_SIZE;
    assert_false(load(scene, false).cut_short);
    scene->recording->committed = scene->recording->used += BLOCK_MAX_SIZE;
    assert_true(load(scene, false).cut_short);
    assert_int_equal(PROFILE_COUNT(scene->profile, event), 1);
}

static void a_broken_block_is_refused_by_its_place(void **state)
{
    struct scene *scene = *state;
    scene->module->block.size = 100;
    assert_false(load_part(scene, scene->recording->used, false));
    assert_int_equal(scene->error->code, EBADMSG);
    assert_non_null(strstr(scene->error->message, "made.data is damaged: the block at byte 4096"));
}

static void every_cut_gives_exactly_the_whole_samples(void **state)
{
    struct scene *scene = *state;
    const size_t count = 20, first = (char *)scene->samples->samples - (char *)scene->recording;
    for (size_t i = 0; i < count; i++)
        sample(scene, AT(i));
    for (size_t size = 0; size < scene->recording->used; size++) {
        assert_int_equal(load_part(scene, size, false), size >= sizeof(struct recording_header));
        if (!scene->profile)
            continue;
        struct profile_summary summary = profile_summarize(scene->profile);
        size_t whole = size > first ? (size - first) / sizeof(struct sample_record) : 0;
        assert_true(summary.cut_short);
        assert_int_equal(summary.samples, MIN(whole, count));
    }
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(equal_stacks_become_one_trace),
        SCENE_TEST(events_follow_time_and_not_the_order_of_blocks),
        SCENE_TEST(a_wait_counts_once_a_period_and_at_least_once),
        SCENE_TEST(an_open_wait_ends_with_its_thread_its_process_or_the_recording),
        SCENE_TEST(an_open_wait_does_not_grow_during_a_pause),
        SCENE_TEST(a_wait_across_a_turn_is_split_and_never_counted_twice),
        SCENE_TEST(a_generation_has_only_its_own_samples_threads_and_time),
        SCENE_TEST(cpu_time_is_the_greater_of_a_process_and_its_threads),
        SCENE_TEST(spilled_counts_share_out_their_time_exactly),
        SCENE_TEST(only_unanswered_launches_are_unsampled),
        SCENE_TEST(bad_refs_and_circles_are_counted_as_lost),
        SCENE_TEST(unpublished_and_unknown_blocks_are_skipped),
        SCENE_TEST(a_long_blank_is_a_part_that_never_arrived),
        SCENE_TEST(a_broken_block_is_refused_by_its_place),
        SCENE_TEST(every_cut_gives_exactly_the_whole_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
