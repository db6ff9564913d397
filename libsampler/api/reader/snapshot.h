/* The public sprof_profile, and the parts of api/reader_ops.h that other files provide. */
#pragma once

#include "api/reader_ops.h"
#include "profile/profile.h"

struct sprof_profile {
    struct profile *profile;
    bool from_this_process;
    enum measure measure;         /* the selected one */
    struct sprof_timings timings; /* all zero unless it comes from sprof_bench */

    /* Worked out on first need, and empty until then. */
    struct sprof_summary summary;
    GArray *traces, *events; /* the rows of the selected measure, as uint32_t */
    uint32_t *stack_of_trace;
    GArray *zone_summaries;
    GArray *load_biases;
};

bool snapshot_get(sprof_profile *snapshot, enum profile_part part, uint64_t index,
                  union profile_row *row);

int snapshot_select_measure(sprof_profile *snapshot, const char *name,
                            struct error_text *error_text);
void snapshot_forget_rows(sprof_profile *snapshot);

int snapshot_print(sprof_profile *snapshot, const struct print_request *request, FILE *out,
                   struct error_text *error_text);

#define NOT_LOADED UINT64_MAX

/* For each module, a uint64_t: what this process adds to its addresses, or NOT_LOADED. */
GArray *find_load_biases(const struct profile *profile);
