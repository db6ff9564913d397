/* The table of zones for another measure than time, from the samples that were taken inside them.
 */
#pragma once

#include "report/zone_report.h"

void zone_amounts_print(const struct profile *profile, const struct zone_report *report,
                        const struct text_style *style, FILE *out);
