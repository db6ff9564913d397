/* What `sprof zones` and sprof_print_zones show. */
#pragma once

#include "profile/profile.h"
#include "view/options.h"
#include "view/text.h"

#include <stdio.h>

enum {
    ZONE_REPORT_VIEW_OPTIONS = VIEW_OPTION_SELECT | VIEW_OPTION_GROUP | VIEW_OPTION_WIDTH |
                               VIEW_OPTION_ORDER | VIEW_OPTION_MEASURE
};

struct zone_report {
    const struct view_options *view;
    bool csv;
    bool events;      /* single timings instead of the table; needs the profile's timeline */
    unsigned slowest; /* if not 0, only so many single timings, longest first */
};

static inline bool zone_report_lists_timings(const struct zone_report *report)
{
    return report->events || report->slowest;
}

/* Refuses, with a G_OPTION_ERROR, options that do not go together. */
bool zone_report_check(const struct zone_report *report, GError **error);

/* What the rows leave out, and why, goes to `notes`, which may be `out`, or NULL to drop it. */
void zone_report_print(const struct profile *profile, const struct zone_report *report,
                       const struct text_style *style, FILE *out, FILE *notes);
