#include "cli/export/facts.h"

#include "format/settings.h"

#include <math.h>

uint32_t first_line_of(const struct view *view, const struct view_frame *frame)
{
    const struct profile_frame *symbol = view_symbol_of(view, frame);
    bool same_file = symbol && g_strcmp0(symbol->function_file, frame->file) == 0;
    return same_file ? symbol->function_line : 0;
}

bool has_address(const struct view *view, const struct view_frame *frame)
{
    return view_module_of(view, frame) && view->options->granularity == GRANULARITY_ADDRESS;
}

uint64_t period_ns(const struct profile_summary *summary)
{
    if (summary->asked_hz)
        return NS_PER_SECOND / summary->asked_hz;
    return summary->samples ? MAX(summary->weight / summary->samples, 1) : NS_PER_SECOND;
}

double misplaced_by_counts(const struct view *view)
{
    double mean_ns = (double)view->total.weight / MAX(view->total.samples, 1), misplaced_ns = 0;
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        struct amount amount = VIEW_AT(view, trace, i)->amount;
        misplaced_ns += fdim(amount.weight, amount.samples * mean_ns);
    }
    return 100 * misplaced_ns / MAX(view->total.weight, 1);
}

uint64_t timeline_origin_unix_ns(const struct profile *profile)
{
    const struct profile_run *first = NULL;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++) {
        const struct profile_run *run = PROFILE_AT(profile, run, i);
        if (!first || run->offset_ns < first->offset_ns)
            first = run;
    }
    return first ? first->start_unix_ns - first->offset_ns : 0;
}

uint64_t timeline_end_ns(const struct profile *profile)
{
    uint64_t end_ns = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++) {
        const struct profile_run *run = PROFILE_AT(profile, run, i);
        end_ns = MAX(end_ns, run->offset_ns + run->duration_ns);
    }
    return end_ns;
}
