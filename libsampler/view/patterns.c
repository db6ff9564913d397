#include "view/patterns.h"

#include <regex.h>
#include <string.h>

struct pattern {
    regex_t compiled;
    char *text;
    bool spells_types, names_file;
};

static void pattern_destroy(void *data)
{
    struct pattern *pattern = data;
    regfree(&pattern->compiled);
    g_free(pattern->text);
    g_free(pattern);
}

GPtrArray *patterns_create(void)
{
    return g_ptr_array_new_with_free_func(pattern_destroy);
}

static bool names_file(const char *text)
{
    return strchr(text, '/') ||
           g_regex_match_simple("\\.\\]?(c|cc|cpp|cxx|h|hh|hpp|hxx|tcc|inl|rs|go|f|f[0-9]+|s|zig|"
                                "so[\\\\.0-9]*)(:[0-9]+)?\\$?$",
                                text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool patterns_add(GPtrArray *patterns, const char *text, GError **error)
{
    g_autofree struct pattern *pattern = g_new0(struct pattern, 1);
    int failure = regcomp(&pattern->compiled, text, REG_EXTENDED | REG_NOSUB);
    if (failure) {
        char cause[128];
        regerror(failure, &pattern->compiled, cause, sizeof cause);
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "not a regular expression (%s); put \\ before a literal ( [ { * + or ?", cause);
        return false;
    }
    pattern->text = g_strdup(text);
    pattern->spells_types = strchr(text, '<') || strstr(text, "\\(") || strstr(text, "[(]") ||
                            strstr(text, "anonymous") || strstr(text, " as ");
    pattern->names_file = names_file(text);
    g_ptr_array_add(patterns, g_steal_pointer(&pattern));
    return true;
}

char *patterns_text(const GPtrArray *patterns)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < patterns->len; i++) {
        const struct pattern *pattern = patterns->pdata[i];
        g_string_append_printf(text, "%s%s", i ? "|" : "", pattern->text);
    }
    return g_string_free(text, false);
}

/* A name pasted from a report, such as gzip+0x4a10 or operator[], is rarely the expression that
 * matches it, so equal text matches too. */
static bool matches(const struct pattern *pattern, const char *text)
{
    return text &&
           (regexec(&pattern->compiled, text, 0, NULL, 0) == 0 || strcmp(pattern->text, text) == 0);
}

bool patterns_match(const GPtrArray *patterns, const char *text)
{
    for (unsigned i = 0; i < patterns->len; i++)
        if (matches(patterns->pdata[i], text))
            return true;
    return false;
}

bool patterns_have_number(const GPtrArray *patterns, int number)
{
    char digits[16];
    g_snprintf(digits, sizeof digits, "%d", number);
    g_autofree char *text = patterns_text(patterns);
    g_auto(GStrv) words = g_strsplit_set(text, "|^$()", 0);
    return g_strv_contains((const char *const *)words, digits);
}

static bool matches_place(const struct pattern *pattern, const struct frame_names *frame)
{
    if (matches(pattern, frame->module) || matches(pattern, frame->file))
        return true;
    if (!frame->file)
        return false;
    /* main.c:4 does not mean line 41. */
    const char *colon = strrchr(pattern->text, ':');
    if (!colon || g_ascii_strtoull(colon + 1, NULL, 10) != frame->line)
        return false;
    g_autofree char *place = g_strdup_printf("%s:%u", frame->file, frame->line);
    return matches(pattern, place);
}

bool patterns_match_frame(const GPtrArray *patterns, const struct frame_names *frame)
{
    for (unsigned i = 0; i < patterns->len; i++) {
        const struct pattern *pattern = patterns->pdata[i];
        if (matches(pattern, frame->name) || g_strcmp0(pattern->text, frame->full_name) == 0 ||
            (pattern->spells_types && matches(pattern, frame->full_name)) ||
            (pattern->names_file && matches_place(pattern, frame)))
            return true;
    }
    return false;
}
