/* What the writer puts into a recording is what the reader finds there. */
#include "format/generation.h"
#include "profile/summary.h"
#include "record/modules.h"
#include "record/samples.h"
#include "tests/unit/support/recording_builder.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define AT(milliseconds) (RECORDING_START_NS + (milliseconds)*MS)
enum { CAPACITY = 4 << 20, MODULES = 3, DEEPEST = 12 };

struct fixture {
    struct writer writer;
    recording_ref process, modules[MODULES];
    struct thread_writer thread;
    struct profile *profile; /* the last one loaded */
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = g_new0(struct fixture, 1);
    struct writer *writer = &fixture->writer;
    *writer = built_writer(built_recording(SAMPLING_WALL, CAPACITY));
    writer->recording->end_ns = AT(1000);
    writer->node_index = mmap(NULL, sizeof *writer->node_index, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < MODULES; i++)
        fixture->modules[i] = writer_add_module(writer, &(struct module_block){0},
                                                (char[]){'/', 'a' + i, '\0'}, NULL, 0);
    /* A turn asks the kernel whether the process still lives. */
    fixture->process =
        writer_ref_of(writer, built_process(writer->recording, getpid(), AT(0), "app -v"));
    thread_writer_open(&fixture->thread, writer, fixture->process,
                       &(struct thread_block){.tid = 7, .start_ns = AT(0), .name = "worker"});
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    profile_destroy(fixture->profile);
    munmap(fixture->writer.node_index, sizeof *fixture->writer.node_index);
    g_free(fixture->writer.recording);
    g_free(fixture);
    return 0;
}

static struct profile_summary load(struct fixture *fixture)
{
    const struct recording_header *recording = fixture->writer.recording;
    profile_destroy(fixture->profile);
    fixture->profile = profile_load_bytes(recording, recording->used, "written", NULL, NULL);
    assert_non_null(fixture->profile);
    return profile_summarize(fixture->profile);
}

/* Writes a sample of a random stack. Its weight is a hash of the stack, so each can be checked. */
static uint64_t add_random_sample(const struct fixture *fixture, struct thread_writer *thread,
                                  GRand *random)
{
    struct frame frames[DEEPEST];
    uint32_t count = g_rand_int_range(random, 1, DEEPEST + 1), hash = 0;
    for (uint32_t i = 0; i < count; i++) {
        int module = g_rand_int_range(random, 0, MODULES), address = g_rand_int_range(random, 0, 2);
        frames[i] = (struct frame){address, fixture->modules[module]};
        hash = (hash * 31 + 2 * module + address + 1) % 1000003;
    }
    struct stack stack = stack_tree_add(thread, frames, count, WALK_COMPLETE);
    struct sample_record sample = {.time_ns = AT(1), .weight = hash};
    if (!thread_writer_add_sample(thread, stack, sample))
        writer_spill(thread->writer, stack, 1, hash);
    return hash;
}

static void assert_weights_match_stacks(const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        uint32_t hash = 0;
        for (uint32_t n = trace->node; n != NO_INDEX; n = PROFILE_AT(profile, node, n)->parent) {
            const struct profile_location *location =
                PROFILE_AT(profile, location, PROFILE_AT(profile, node, n)->location);
            int module = PROFILE_AT(profile, module, location->module)->path[1] - 'a';
            hash = (hash * 31 + 2 * module + location->address + 1) % 1000003;
        }
        assert_int_equal(trace->weight, hash * trace->samples);
    }
}

enum { RACERS = 4, SAMPLES_EACH = 2000 };

static void *race(void *state)
{
    static int next_tid;
    const struct fixture *fixture = state;
    struct thread_writer thread;
    struct thread_block fields = {.tid = 100 + g_atomic_int_add(&next_tid, 1), .start_ns = AT(0)};
    thread_writer_open(&thread, &fixture->writer, fixture->process, &fields);
    g_autoptr(GRand) random = g_rand_new_with_seed(fields.tid);
    for (int i = 0; i < SAMPLES_EACH; i++)
        add_random_sample(fixture, &thread, random);
    thread_writer_close(&thread, AT(2));
    return NULL;
}

static void threads_that_write_at_once_lose_and_mix_nothing(void **state)
{
    struct fixture *fixture = *state;
    GThread *racers[RACERS];
    for (int i = 0; i < RACERS; i++)
        racers[i] = g_thread_new(NULL, race, fixture);
    for (int i = 0; i < RACERS; i++)
        g_thread_join(racers[i]);
    struct profile_summary summary = load(fixture);
    assert_int_equal(summary.samples, RACERS * SAMPLES_EACH);
    assert_int_equal(summary.sampled_threads, RACERS);
    assert_weights_match_stacks(fixture->profile);
}

static void tasks_and_their_time_are_read_back(void **state)
{
    struct fixture *fixture = *state;
    thread_writer_add_cpu_time(&fixture->thread, 3 * MS);
    thread_writer_close(&fixture->thread, AT(5));
    assert_int_equal(load(fixture).cpu_ns, 3 * MS);
    const struct profile_thread *thread = PROFILE_AT(fixture->profile, thread, 0);
    assert_true(thread->tid == 7 && thread->end_ns == 5 * MS);
    assert_string_equal(thread->name, "worker");
    assert_string_equal(PROFILE_AT(fixture->profile, process, 0)->command, "app -v");
}

static void equal_modules_and_stacks_take_no_more_room(void **state)
{
    struct fixture *fixture = *state;
    const struct writer *writer = &fixture->writer;
    assert_int_equal(writer_add_module(writer, &(struct module_block){0}, "/b", NULL, 0),
                     fixture->modules[1]);
    assert_int_not_equal(
        writer_add_module(writer, &(struct module_block){.file_size = 1}, "/b", NULL, 0),
        fixture->modules[1]);
    const struct frame frames[] = {{1, fixture->modules[0]}, {2, fixture->modules[1]}};
    recording_ref leaf = stack_tree_add(&fixture->thread, frames, 2, WALK_COMPLETE).node;
    assert_int_equal(stack_tree_add(&fixture->thread, frames, 2, WALK_COMPLETE).node, leaf);
    stack_tree_add(&fixture->thread, frames + 1, 1, WALK_COMPLETE);
    assert_int_equal(fixture->thread.nodes.count, 2);
}

static void a_full_recording_still_counts_every_sample(void **state)
{
    struct fixture *fixture = *state;
    fixture->writer.mapped_size = 16 << 10;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t weight = 0;
    for (int i = 0; i < 1000; i++)
        weight += add_random_sample(fixture, &fixture->thread, random);
    struct profile_summary summary = load(fixture);
    assert_true(fixture->writer.recording->used <= fixture->writer.mapped_size);
    assert_int_equal(summary.full, FULL_SIZE_LIMIT);
    assert_int_equal(summary.samples, 1000);
    assert_int_equal(summary.weight, weight);
}

static long refuse(void *start, size_t size, int advice)
{
    (void)start, (void)size, (void)advice;
    return -EFAULT;
}

static void nothing_is_written_where_the_disk_has_no_room(void **state)
{
    struct fixture *fixture = *state;
    uint64_t committed = fixture->writer.recording->committed;
    fixture->writer.advise = refuse;
    while (block_allocate(&fixture->writer, 1000, 0)) {
    }
    assert_true(fixture->writer.recording->used <= committed);
    assert_int_equal(load(fixture).full, FULL_DISK);
}

static void generations_reuse_the_room_of_earlier_ones(void **state)
{
    struct fixture *fixture = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int turn = 0; turn < 100; turn++) {
        assert_true(recording_turn(fixture->writer.recording, AT(0)));
        for (int i = 0; i < 500; i++)
            add_random_sample(fixture, &fixture->thread, random);
    }
    assert_int_equal(load(fixture).samples, 500);
    assert_weights_match_stacks(fixture->profile);
    assert_true(fixture->writer.recording->used < CAPACITY / 8);
}

static void a_wait_counts_for_as_long_as_it_is_published(void **state)
{
    struct fixture *fixture = *state;
    const struct frame frame = {1, fixture->modules[0]};
    struct recorded_wait wait = {stack_tree_add(&fixture->thread, &frame, 1, WALK_COMPLETE),
                                 STATE_LOCK, .since_active_ns = 400 * MS};
    thread_writer_publish_wait(&fixture->thread, &wait);
    assert_int_equal(load(fixture).weight, 600 * MS);
    thread_writer_publish_wait(&fixture->thread, &(struct recorded_wait){0});
    assert_int_equal(load(fixture).weight, 0);
}

static void many_samples_at_one_moment_keep_their_weight(void **state)
{
    struct fixture *fixture = *state;
    const struct frame frame = {1, fixture->modules[0]};
    struct stack stack = stack_tree_add(&fixture->thread, &frame, 1, WALK_COMPLETE);
    struct sample_record sample = {.time_ns = AT(1), .weight = 10};
    assert_int_equal(thread_writer_add_samples(&fixture->thread, stack, sample, 5000), 0);
    struct profile_summary summary = load(fixture);
    assert_int_equal(summary.weight, 50000);
    assert_in_range(summary.samples, 2, 1000);
}

#define WRITER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WRITER_TEST(threads_that_write_at_once_lose_and_mix_nothing),
        WRITER_TEST(tasks_and_their_time_are_read_back),
        WRITER_TEST(equal_modules_and_stacks_take_no_more_room),
        WRITER_TEST(a_full_recording_still_counts_every_sample),
        WRITER_TEST(nothing_is_written_where_the_disk_has_no_room),
        WRITER_TEST(generations_reuse_the_room_of_earlier_ones),
        WRITER_TEST(a_wait_counts_for_as_long_as_it_is_published),
        WRITER_TEST(many_samples_at_one_moment_keep_their_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
