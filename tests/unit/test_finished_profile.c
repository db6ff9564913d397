/* Saving, loading and merging, over seeded random profiles. */
#include "profile/files/load.h"
#include "profile/files/merged_file.h"
#include "profile/finished/schema.h"
#include "profile/merge.h"
#include "profile/summary.h"
#include "tests/unit/support/profile_text.h"
#include "tests/unit/support/random_profile.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

enum { SEEDS = 30 };
static const struct load_options with_timeline = {.timeline = true};

static struct profile *load_start(GBytes *bytes, size_t size, GError **error)
{
    g_autofree void *exact = g_memdup2(g_bytes_get_data(bytes, NULL), size);
    return profile_load_bytes(exact, size, "saved.data", &with_timeline, error);
}

static struct profile *save_and_load(const struct profile *profile, GError **error)
{
    g_autoptr(GBytes) bytes = profile_as_bytes(profile);
    return load_start(bytes, g_bytes_get_size(bytes), error);
}

static void assert_same(const struct profile *a, const struct profile *b)
{
    assert_non_null(b);
    g_autofree char *text_a = profile_as_text(a), *text_b = profile_as_text(b);
    assert_string_equal(text_a, text_b);
}

static void assert_refused(const struct profile *profile, const char *cause)
{
    g_autoptr(GError) error = NULL;
    assert_null(save_and_load(profile, &error));
    if (!strstr(error->message, cause))
        fail_msg("%s", error->message);
}

static void what_is_saved_is_what_is_loaded(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct random_shape shape = {
            .wall = seed % 2, .heap = seed % 3 == 0, .unsymbolized = seed % 5 == 0};
        g_autoptr(Profile) profile = random_profile(seed, &shape);
        g_autoptr(Profile) loaded = save_and_load(profile, NULL);
        assert_same(profile, loaded);
    }
}

static void tables_span_sections_however_well_they_compress(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) profile = random_profile(1, &(struct random_shape){.runs = 1});
    for (int i = 0; i < 3 * SECTION_MAX_ROWS; i++)
        g_array_append_val(profile->zone_event_table, (struct profile_zone_event){0});
    g_autoptr(Profile) loaded = save_and_load(profile, NULL);
    assert_same(profile, loaded);
}

static void the_timeline_is_loaded_only_on_request(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) profile = random_profile(1, NULL);
    g_autoptr(GBytes) bytes = profile_as_bytes(profile);
    g_autoptr(Profile) loaded = profile_load_bytes(g_bytes_get_data(bytes, NULL),
                                                   g_bytes_get_size(bytes), "saved", NULL, NULL);
    assert_int_equal(PROFILE_COUNT(loaded, event) + PROFILE_COUNT(loaded, zone_event), 0);
    assert_int_equal(profile_summarize(loaded).samples, profile_summarize(profile).samples);
}

static void a_longer_cut_never_gives_less(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) profile = random_profile(3, &(struct random_shape){.samples = 300});
    g_autoptr(GBytes) bytes = profile_as_bytes(profile);
    uint64_t samples = 0;
    for (size_t size = 1; size < g_bytes_get_size(bytes); size += 5) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Profile) part = load_start(bytes, size, &error);
        if (!part) {
            assert_true(!samples && strstr(error->message, "saved.data is cut short"));
            continue;
        }
        struct profile_summary summary = profile_summarize(part);
        assert_true(summary.cut_short && summary.samples >= samples);
        samples = summary.samples;
        assert_true(samples || size < g_bytes_get_size(bytes) / 2);
    }
    assert_int_equal(samples, 300);
}

/* Each batch repeats the names that it shares with the others. */
static void a_small_profile_has_only_two_batches(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) profile = random_profile(3, &(struct random_shape){.samples = 400});
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(profile_as_bytes(profile));
    unsigned batches = 0;
    struct section_header header;
    for (size_t at = sizeof(struct file_prefix); at < file->len;
         at += sizeof header + header.stored_size) {
        memcpy(&header, file->data + at, sizeof header);
        batches += header.kind == SECTION_TRACES;
    }
    assert_int_equal(batches, 2);
}

static void any_changed_byte_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) profile = random_profile(4, &(struct random_shape){.samples = 20});
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(profile_as_bytes(profile));
    for (size_t at = 0; at < file->len; at++) {
        g_autoptr(GError) error = NULL;
        file->data[at] ^= 1 << at % 8;
        assert_null(profile_load_bytes(file->data, file->len, "saved.data", NULL, &error));
        assert_true(g_str_has_prefix(error->message, "saved.data "));
        file->data[at] ^= 1 << at % 8;
    }
}

static struct profile *load_with_section(const struct profile *profile,
                                         struct section_header header, GError **error)
{
    static const uint8_t body[] = "anything";
    header.stored_size = sizeof body;
    section_sign(&header, body);
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(profile_as_bytes(profile));
    struct section_header end;
    memcpy(&end, file->data + file->len - sizeof end, sizeof end);
    g_byte_array_set_size(file, file->len - sizeof end);
    g_byte_array_append(file, (uint8_t *)&header, sizeof header);
    g_byte_array_append(file, body, sizeof body);
    g_byte_array_append(file, (uint8_t *)&end, sizeof end);
    return profile_load_bytes(file->data, file->len, "saved.data", &with_timeline, error);
}

static void a_later_release_may_add_sections(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) profile = random_profile(5, NULL);
    g_autoptr(Profile) loaded =
        load_with_section(profile, (struct section_header){.kind = 99}, NULL);
    assert_same(profile, loaded);
}

static void a_small_section_cannot_ask_for_much_memory(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) profile = random_profile(5, NULL);
    g_autoptr(GError) error = NULL;
    struct section_header bomb = {.kind = SECTION_NODES, .rows = 1000, .plain_size = 1 << 20};
    assert_null(load_with_section(profile, bomb, &error));
    assert_non_null(strstr(error->message, "impossible size"));
}

static void sound_checksums_do_not_vouch_for_the_contents(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) dangling = random_profile(6, NULL);
    PROFILE_AT(dangling, trace, 0)->thread = PROFILE_COUNT(dangling, thread);
    assert_refused(dangling, "wrong 'thread'");

    g_autoptr(Profile) circular = random_profile(6, NULL);
    PROFILE_AT(circular, node, 0)->parent = 0;
    assert_refused(circular, "contains itself");

    g_autoptr(Profile) huge = random_profile(6, NULL);
    PROFILE_AT(huge, trace, 0)->samples = PROFILE_MAX_TOTAL;
    assert_refused(huge, "add up to more");

    g_autoptr(Profile) deep = random_profile(6, NULL);
    uint32_t node = NO_INDEX;
    for (int depth = 0; depth < PROFILE_MAX_DEPTH; depth++)
        node = profile_add_node(deep, node, 0);
    g_autoptr(Profile) at_the_limit = save_and_load(deep, NULL);
    assert_non_null(at_the_limit);
    profile_add_node(deep, node, 0);
    assert_refused(deep, "over 2048 deep");
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *sorted_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    qsort(lines, g_strv_length(lines), sizeof *lines, compare_lines);
    return g_strjoinv("\n", lines);
}

static void a_merge_says_all_that_its_parts_said(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < SEEDS; seed += 3) {
        g_autoptr(Profile) a = random_profile(seed, &(struct random_shape){.samples = 60});
        g_autoptr(Profile) b = random_profile(seed + 1, &(struct random_shape){.samples = 60});
        g_autofree char *text_a = profile_as_text(a), *text_b = profile_as_text(b);
        assert_true(profile_merge(a, b, NULL));
        profile_lay_out_runs(a);
        g_autofree char *apart = g_strconcat(text_a, text_b, NULL), *merged = profile_as_text(a);
        g_autofree char *expected = sorted_lines(apart), *found = sorted_lines(merged);
        assert_string_equal(expected, found);
    }
}

static void merging_the_same_stacks_adds_no_nodes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) finished = random_profile(7, NULL);
    g_autoptr(Profile) raw = random_profile(7, &(struct random_shape){.unsymbolized = true});
    assert_true(profile_merge(raw, finished, NULL) && profile_merge(raw, finished, NULL));
    assert_int_equal(PROFILE_COUNT(raw, node), PROFILE_COUNT(finished, node));
    assert_int_equal(PROFILE_COUNT(raw, frame), PROFILE_COUNT(finished, frame));
    assert_int_equal(PROFILE_AT(raw, module, 0)->symbols, SYMBOLS_DWARF);
}

static void another_build_of_a_module_stays_apart(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) a = random_profile(8, NULL), b = random_profile(8, NULL);
    PROFILE_AT(b, module, 0)->build_id = "ff";
    PROFILE_AT(b, source, 0)->checksum = "00";
    assert_true(profile_merge(a, b, NULL));
    assert_int_equal(PROFILE_COUNT(a, module), PROFILE_COUNT(b, module) + 1);
    assert_true(PROFILE_AT(a, source, 0)->newer_than_binary);
}

static void cpu_and_wall_time_do_not_mix(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) cpu = random_profile(9, NULL);
    g_autoptr(Profile) wall = random_profile(9, &(struct random_shape){.wall = true});
    g_autoptr(GError) error = NULL;
    assert_false(profile_merge(cpu, wall, &error));
    assert_int_equal(error->code, EINVAL);
    assert_int_equal(PROFILE_COUNT(cpu, run), PROFILE_COUNT(wall, run));
}

static void runs_follow_each_other_unless_they_overlapped(void **state G_GNUC_UNUSED)
{
    static const struct {
        uint64_t start, duration, offset;
    } runs[] = {{5000, 10, 120}, {1000, 100, 0}, {1020, 100, 20}, {1030, 5, 30}};
    g_autoptr(Profile) profile = profile_create();
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        profile_add_run(profile, &(struct profile_run){.start_unix_ns = runs[i].start,
                                                       .duration_ns = runs[i].duration,
                                                       .wall_ns = runs[i].duration});
    profile_lay_out_runs(profile);
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        assert_int_equal(PROFILE_AT(profile, run, i)->offset_ns, runs[i].offset);
    assert_int_equal(profile_summarize(profile).wall_ns, 130);
}

static void a_merged_file_equals_a_merge_in_memory(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "merged.data", NULL);
    g_autoptr(MergedFile) file = merged_file_create(path, NULL);
    g_autoptr(Profile) all = profile_create();
    for (uint32_t seed = 0; seed < 5; seed++) {
        g_autoptr(Profile) one = random_profile(seed, NULL);
        assert_true(merged_file_add(file, one, NULL) && profile_merge(all, one, NULL));
    }
    profile_lay_out_runs(all);
    assert_int_equal(profile_summarize(merged_file_stacks(file)).weight,
                     profile_summarize(all).weight);
    g_autofree char *saved = merged_file_finish(file, NULL);
    g_autoptr(Profile) loaded = profile_load(saved, &with_timeline, NULL);
    assert_same(all, loaded);
    assert_int_equal(profile_summarize(loaded).wall_ns, profile_summarize(all).wall_ns);
    assert_true(unlink(path) == 0 && rmdir(folder) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_saved_is_what_is_loaded),
        cmocka_unit_test(tables_span_sections_however_well_they_compress),
        cmocka_unit_test(the_timeline_is_loaded_only_on_request),
        cmocka_unit_test(a_longer_cut_never_gives_less),
        cmocka_unit_test(a_small_profile_has_only_two_batches),
        cmocka_unit_test(any_changed_byte_is_refused),
        cmocka_unit_test(a_later_release_may_add_sections),
        cmocka_unit_test(a_small_section_cannot_ask_for_much_memory),
        cmocka_unit_test(sound_checksums_do_not_vouch_for_the_contents),
        cmocka_unit_test(a_merge_says_all_that_its_parts_said),
        cmocka_unit_test(merging_the_same_stacks_adds_no_nodes),
        cmocka_unit_test(another_build_of_a_module_stays_apart),
        cmocka_unit_test(cpu_and_wall_time_do_not_mix),
        cmocka_unit_test(runs_follow_each_other_unless_they_overlapped),
        cmocka_unit_test(a_merged_file_equals_a_merge_in_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
