#include "tests/fuzz/viewing.h"

#include "profile/merge.h"
#include "profile/summary.h"
#include "report/report.h"
#include "report/zone_report.h"
#include "tests/unit/support/profile_text.h"

#define NAME "fuzzed.data"

void view_everything(const struct profile *profile, const struct view_options *options)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "we");
    struct text_style style = {.width = 80, .colour = true, .utf8 = true};
    report_print(profile, options, &style, nowhere, nowhere);
    struct zone_report zones = {.view = options};
    if (zone_report_check(&zones, NULL))
        zone_report_print(profile, &zones, &style, nowhere, nowhere);
}

/* Stands in for the symbolizer, which would go looking for the files that the input names. */
static void give_every_location_a_frame(struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++)
        if (!PROFILE_AT(profile, location, i)->frame_count)
            profile_set_frames(profile, i, &(struct profile_frame){0}, 1);
}

static struct profile *save_and_load(const struct profile *profile,
                                     const struct load_options *options)
{
    g_autoptr(GBytes) saved = profile_as_bytes(profile);
    g_autoptr(GError) error = NULL;
    struct profile *again = profile_load_bytes(g_bytes_get_data(saved, NULL),
                                               g_bytes_get_size(saved), NAME, options, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(profile_summarize(again).samples, ==, profile_summarize(profile).samples);
    return again;
}

void load_and_view(const uint8_t *bytes, size_t size, const struct load_options *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = profile_load_bytes(bytes, size, NAME, options, &error);
    if (!profile) {
        g_assert_nonnull(strstr(error->message, NAME));
        return;
    }
    g_autoptr(Profile) again = save_and_load(profile, options);
    g_assert_true(profile_merge(profile, again, NULL));
    profile_lay_out_runs(profile);

    give_every_location_a_frame(again);
    g_autoptr(view_options) view = view_options_create();
    view->layout = size % LAYOUT_CALLERS;
    view_everything(again, view);
}
