/* Source text: from disk, and from what a finished profile keeps. Runs in an empty folder. */
#include "symbols/lookup/source_text.h"
#include "symbols/sources.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { BUILT_AT = 2000 }; /* seconds */

static void write_file(const char *path, const char *text, gssize size, time_t modified)
{
    assert_true(g_file_set_contents(path, text, size, NULL));
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{0}, {modified, 0}}, 0), 0);
}

static void write_numbered_lines(const char *path, const char *word, int count, time_t modified)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int line = 1; line <= count; line++)
        g_string_append_printf(text, "%s %d\n", word, line);
    write_file(path, text->str, -1, modified);
}

static struct profile *profile_of(const char *module_path)
{
    struct profile *profile = profile_create();
    profile_add_module(
        profile,
        &(struct profile_module){.path = module_path, .file_mtime_ns = BUILT_AT * 1000000000ULL});
    return profile;
}

static void add_sample(struct profile *profile, const char *path, uint32_t line, uint64_t weight)
{
    uint32_t location = profile_add_location(profile, 0, PROFILE_COUNT(profile, location));
    profile_set_frames(profile, location, &(struct profile_frame){.file = path, .line = line}, 1);
    uint32_t node = profile_add_node(profile, NO_INDEX, location);
    profile_add_trace(profile, &(struct profile_trace){
                                   .node = node, .zone = NO_INDEX, .samples = 1, .weight = weight});
}

static void assert_source(const struct profile *profile, const char *map, const char *path,
                          enum source_state state, uint32_t line, const char *text)
{
    g_autoptr(Sources) sources = sources_create(profile, (const char *[]){map, NULL});
    assert_int_equal(sources_file(sources, path)->state, state);
    const char *found = source_file_line(sources_file(sources, path), line);
    assert_ptr_equal(sources_line(sources, path, line), state == SOURCE_NEWER ? NULL : found);
    assert_string_equal(found ? found : "(none)", text);
}

#define ASSERT_LINES(path, bytes, expected) assert_lines(path, bytes, sizeof(bytes) - 1, expected)

static void assert_lines(const char *path, const char *bytes, size_t size, const char *expected)
{
    write_file(path, bytes, size, 0);
    g_autoptr(SourceText) text = source_text_read(path);
    g_autoptr(GString) joined = g_string_new(NULL);
    for (uint32_t line = 1; source_text_line(text, line); line++)
        g_string_append_printf(joined, "%s|", source_text_line(text, line));
    assert_string_equal(joined->str, expected);
}

static void lines_are_counted_as_the_compiler_does(void **state G_GNUC_UNUSED)
{
    ASSERT_LINES("a.c", "", "");
    ASSERT_LINES("a.c", "one\n\n\tthree", "one||\tthree|");
    ASSERT_LINES("a.c", "\xef\xbb\xbfone\r\n\r\nthree\r\n", "one||three|");
    ASSERT_LINES("a.c", "one\rtwo\r\r\nfour\ffour\n", "one|two||four\ffour|");
    ASSERT_LINES("a.rs", "one\rone\r\ntwo\n", "one\rone|two|");
    ASSERT_LINES("a.c", "caf\xe9\nx\0y\ncaf\xc3\xa9", "caf\uFFFD|x\uFFFDy|caf\u00e9|");
}

static void what_is_no_source_file_is_missing(void **state G_GNUC_UNUSED)
{
    assert_int_equal(mkfifo("fifo", 0600), 0);
    write_file("giant", "", 0, 0);
    assert_int_equal(truncate("giant", LARGEST_SOURCE_FILE + 1), 0);
    g_autoptr(Profile) profile = profile_of("/app");
    const char *paths[] = {"fifo", "giant", "/dev/zero", ".", "absent", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        assert_source(profile, NULL, paths[i], SOURCE_MISSING, 1, "(none)");
}

static void a_finished_profile_outlasts_its_source(void **state G_GNUC_UNUSED)
{
    write_numbered_lines("a.c", "old", 100, BUILT_AT - 1);
    g_autoptr(Profile) profile = profile_of("/app");
    add_sample(profile, "a.c", 50, 1);
    profile_store_sources(profile);
    write_numbered_lines("a.c", "old", 100, BUILT_AT + 1);
    assert_source(profile, NULL, "a.c", SOURCE_CURRENT, 1, "old 1");

    write_numbered_lines("a.c", "new", 100, BUILT_AT - 1);
    profile_store_sources(profile);
    assert_source(profile, NULL, "a.c", SOURCE_CHANGED, 50, "old 50");
    assert_source(profile, NULL, "a.c", SOURCE_CHANGED, 52, "old 52");
    assert_source(profile, NULL, "a.c", SOURCE_CHANGED, 1, "(none)");
    g_unlink("a.c");
    assert_source(profile, NULL, "a.c", SOURCE_MISSING, 50, "old 50");
}

static void an_edit_after_the_build_is_flagged(void **state G_GNUC_UNUSED)
{
    write_numbered_lines("a.c", "line", 10, BUILT_AT + 1);
    g_autoptr(Profile) profile = profile_of("/app");
    add_sample(profile, "a.c", 5, 1);
    assert_source(profile, NULL, "a.c", SOURCE_NEWER, 5, "line 5");
    profile_store_sources(profile);
    assert_source(profile, NULL, "a.c", SOURCE_NEWER, 5, "line 5");
}

static void the_hottest_lines_are_kept_when_not_all_fit(void **state G_GNUC_UNUSED)
{
    g_autofree char *long_word = g_strnfill(500, 'x');
    write_numbered_lines("a.c", long_word, 1000, 0);
    g_autoptr(Profile) profile = profile_of("/app");
    for (uint32_t line = 1; line <= 1000; line++)
        add_sample(profile, "a.c", line, line);
    profile_store_sources(profile);
    const struct profile_source *source = profile_find_source(profile, "a.c");
    assert_in_range(source->line_count, 20, 100);
    assert_non_null(profile_source_text(profile, source, 1000));
    assert_null(profile_source_text(profile, source, 1000 - source->line_count));
}

static void a_source_map_replaces_whole_folders(void **state G_GNUC_UNUSED)
{
    write_numbered_lines("a.c", "line", 10, 0);
    g_autoptr(Profile) profile = profile_of("/app");
    assert_source(profile, "/built/here=.", "/built/here/a.c", SOURCE_CURRENT, 2, "line 2");
    assert_source(profile, "/built/here/=./", "/built/here/a.c", SOURCE_CURRENT, 2, "line 2");
    assert_source(profile, "./src=", "src/a.c", SOURCE_CURRENT, 2, "line 2");
    assert_source(profile, "/built/here=.", "/built/herea.c", SOURCE_MISSING, 2, "(none)");
}

static void a_system_librarys_relative_path_is_not_the_users_file(void **state G_GNUC_UNUSED)
{
    write_numbered_lines("a.c", "line", 10, 0);
    g_autoptr(Profile) profile = profile_of("/usr/lib/libz.so");
    add_sample(profile, "a.c", 5, 1);
    assert_source(profile, NULL, "a.c", SOURCE_MISSING, 5, "(none)");
    assert_source(profile, ".=.", "a.c", SOURCE_CURRENT, 5, "line 5");
}

static int enter_empty_folder(void **state)
{
    *state = g_dir_make_tmp(NULL, NULL);
    return chdir(*state);
}

static int remove_folder(void **state)
{
    g_autofree char *folder = *state;
    g_autoptr(GDir) files = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));)
        g_unlink(name);
    return g_rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_counted_as_the_compiler_does),
        cmocka_unit_test(what_is_no_source_file_is_missing),
        cmocka_unit_test(a_finished_profile_outlasts_its_source),
        cmocka_unit_test(an_edit_after_the_build_is_flagged),
        cmocka_unit_test(the_hottest_lines_are_kept_when_not_all_fit),
        cmocka_unit_test(a_source_map_replaces_whole_folders),
        cmocka_unit_test(a_system_librarys_relative_path_is_not_the_users_file),
    };
    return cmocka_run_group_tests(tests, enter_empty_folder, remove_folder);
}
