#include "view/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void nothing_that_steers_a_terminal_gets_through(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"a\033[2J\r\n\x7f", "a\\x1b[2J\\x0d\\x0a\\x7f", "a\\x1b[2J\\x0d\\x0a\\x7f"},
        {"\xc2\x9b|\x9b", "\\u009b|\\x9b", "\\u009b|\\x9b"},
        {"\xe2\x80\xae\xe2\x80\xac", "\\u202e\\u202c", "\\u202e\\u202c"},
        {"\xc0\x9b\xed\xa0\x80\xe2\x80", "\\xc0\\x9b\\xed\\xa0\\x80\\xe2\\x80",
         "\\xc0\\x9b\\xed\\xa0\\x80\\xe2\\x80"},
        {"é\t日", "é 日", "\\u00e9 \\u65e5"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *in_utf8 = text_safe(cases[i][0], true);
        g_autofree char *in_ascii = text_safe(cases[i][0], false);
        assert_string_equal(in_utf8, cases[i][1]);
        assert_string_equal(in_ascii, cases[i][2]);
    }
}

static void text_is_cut_by_columns(G_GNUC_UNUSED void **state)
{
    assert_int_equal(text_width("\033[1m日本\033[0me\xcc\x81"), 5);
    g_autoptr(GString) out = g_string_new(NULL);
    text_append_cut(out, "日本語です", 6, &(struct text_style){.utf8 = true});
    text_append_tail(out, "日本語です", 6, &(struct text_style){.utf8 = true});
    text_append_cut(out, "abcdefgh", 6, &(struct text_style){0});
    text_append_cut(out, "abcdefgh", 2, &(struct text_style){0});
    assert_string_equal(out->str, "日本……ですabc...");
}

static void figures_are_readable(G_GNUC_UNUSED void **state)
{
    assert_string_equal(text_count(999).text, "999");
    assert_string_equal(text_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    static const struct {
        double ns;
        const char *text;
    } cases[] = {
        {0, "0 ns"},         {2.5, "2.50 ns"},   {999.7e3, "1.00 ms"},      {9.996e6, "10.0 ms"},
        {-250e6, "-250 ms"}, {4.82e9, "4.82 s"}, {1199.8e9, "20 min 00 s"}, {7500e9, "2 h 05 min"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(text_duration(cases[i].ns).text, cases[i].text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_that_steers_a_terminal_gets_through),
        cmocka_unit_test(text_is_cut_by_columns),
        cmocka_unit_test(figures_are_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
