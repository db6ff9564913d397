#include "api/reader/snapshot.h"

#include "report/report.h"
#include "report/stream_style.h"
#include "report/zone_report.h"
#include "symbols/symbolize.h"

#include <errno.h>
#include <string.h>

static bool refuse(GError **error, const char *reason, const char *word)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "'%s' %s", word, reason);
    return false;
}

static const struct view_option *find_option(const char *word, unsigned kinds)
{
    if (!g_str_has_prefix(word, "--"))
        return NULL;
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    for (const struct view_option *option = view_option_table; option->name; option++)
        if (option->kind & kinds && strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

/* Moves `*words` on to the option's value, if that is a word of its own. The commands' parser is of
 * no use here: getopt's state belongs to the profiled program. */
static bool take_option(const char *const **words, unsigned kinds, struct view_options *view,
                        GError **error)
{
    const char *word = **words, *equals = strchr(word, '=');
    const struct view_option *option = find_option(word, kinds);
    if (!option)
        return refuse(error,
                      "is no option of this view; give each option and value as a string "
                      "of its own, as in {\"--thread\", \"worker\", NULL}",
                      word);
    if (!option->argument && equals)
        return refuse(error, "takes no value", word);
    const char *value = equals ? equals + 1 : option->argument ? *++*words : NULL;
    if (option->argument && !value)
        return refuse(error, "needs a value", word);
    return view_options_set(view, option->name, value, error);
}

static bool parse(const struct print_request *request, struct view_options *view,
                  struct zone_report *zones, GError **error)
{
    unsigned kinds = request->zones ? ZONE_REPORT_VIEW_OPTIONS : VIEW_OPTION_EVERY;
    for (const char *const *words = request->arguments; words && *words; words++) {
        if (request->zones && strcmp(*words, "--csv") == 0)
            zones->csv = true;
        else if (request->zones && strcmp(*words, "--events") == 0)
            zones->events = true;
        else if (!take_option(&words, kinds, view, error))
            return false;
    }
    return !request->zones || zone_report_check(zones, error);
}

static void print_timings(const struct sprof_timings *timings, FILE *out)
{
    fprintf(out, "%s call%s", text_count(timings->calls).text, text_plural(timings->calls));
    if (timings->calls_per_batch > 1)
        fprintf(out, " in batches of %s", text_count(timings->calls_per_batch).text);
    fprintf(out, ": min %s, median %s, mean %s, max %s\n", text_duration(timings->min_ns).text,
            text_duration(timings->median_ns).text, text_duration(timings->mean_ns).text,
            text_duration(timings->max_ns).text);
    if (timings->has_heap)
        fprintf(out, "Each call allocates %s in %s allocations\n",
                text_bytes(timings->allocated_bytes).text,
                text_decimal(timings->allocations,
                             timings->allocations == floor(timings->allocations) ? 0 : 2)
                    .text);
}

int snapshot_print(sprof_profile *snapshot, const struct print_request *request, FILE *out,
                   struct error_text *error_text)
{
    g_autoptr(view_options) view = view_options_create();
    struct zone_report zones = {.view = view};
    g_autoptr(GError) error = NULL;
    if (!parse(request, view, &zones, &error) ||
        !view_options_fit(view, snapshot->profile, &error)) {
        set_error_text(error_text, "%s", error->message);
        return -EINVAL;
    }

    struct text_style style = text_style_of(request->style_of);
    if (request->zones) {
        zone_report_print(snapshot->profile, &zones, &style, out, zones.csv ? NULL : out);
        return 0;
    }
    profile_symbolize(snapshot->profile);
    view->of_bench = snapshot->timings.calls > 0;
    if (view->of_bench)
        print_timings(&snapshot->timings, out);
    report_print(snapshot->profile, view, &style, out, out);
    return 0;
}
