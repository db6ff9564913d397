/* What --measure means for a given profile. */
#include "profile/summary.h"
#include "view/options.h"

enum measure view_options_measure(const struct view_options *options, const struct profile *profile)
{
    enum measure measure;
    return options->measure && measure_find(options->measure, &measure)
               ? measure
               : profile_main_measure(profile);
}

static bool refuse_missing(const struct view_options *options, const struct profile *profile,
                           GError **error)
{
    g_autofree char *names = measure_list(profile);
    enum measure wanted = view_options_measure(options, profile);
    bool heap = measure_is_heap(wanted);
    const char *file = PROFILE_COUNT(profile, run) == 1 ? PROFILE_AT(profile, run, 0)->file : NULL;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "%s has no measure '%s', only %s; record with %s%s", file ? file : "the profile",
                options->measure, names,
                heap                     ? "--heap"
                : wanted == MEASURE_TIME ? "--clock "
                                         : "--event ",
                heap ? "" : options->measure);
    return false;
}

bool view_options_fit(const struct view_options *options, const struct profile *profile,
                      GError **error)
{
    if (!options->measure)
        return true;
    enum measure measure = view_options_measure(options, profile);
    if (!(profile_measures(profile) & MEASURE_BIT(measure)) ||
        !g_str_equal(options->measure, measure_name(measure, profile_clock(profile))))
        return refuse_missing(options, profile, error);
    if (!options->has_time || !measure_is_heap(measure))
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--time cannot select from '%s', which is kept as totals; record that part alone "
                "with --delay and --duration, or use --rotate",
                options->measure);
    return false;
}
