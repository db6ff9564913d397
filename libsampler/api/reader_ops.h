/* All that libsampler.so asks of libsampler-reader.so, which holds the profiles, symbols and views.
 *
 * The caller has checked the arguments, and makes one call at a time. Calls return 0, or a negative
 * errno with an error text. */
#pragma once

#include "format/settings.h"
#include "sprof.h"

#define READER_OPS_SYMBOL "sprof_reader_ops"

/* Which of the public header's structs reader_ops.get fills in. */
enum profile_part {
    PART_MEASURE,
    PART_SUMMARY,
    PART_STACK,
    PART_FRAME,
    PART_SAMPLE,
    PART_ZONE,
    PART_ZONE_EVENT,
    PART_TIMINGS,
};

union profile_row {
    struct sprof_measure measure;
    struct sprof_summary summary;
    struct sprof_stack stack;
    struct sprof_frame frame;
    struct sprof_sample sample;
    struct sprof_zone zone;
    struct sprof_zone_event zone_event;
    struct sprof_timings timings;
};

struct print_request {
    bool zones;                   /* as `sprof zones`, and not `sprof report` */
    const char *const *arguments; /* may be NULL */
    FILE *style_of;               /* is only asked what it can show */
};

struct reader_ops {
    const char *version; /* must be libsampler.so's */

    /* Both give a profile without symbols, unless the file has them. `bench` may be NULL. */
    int (*read_recording)(const struct recording_header *recording, size_t size,
                          const struct bench_run *bench, sprof_profile **profile,
                          struct error_text *error_text);
    int (*load)(const char *path, sprof_profile **profile, struct error_text *error_text);
    void (*symbolize)(sprof_profile *profile);
    /* Symbolizes too. */
    void (*finish_bench)(sprof_profile *profile, const struct sprof_timings *timings);
    void (*destroy)(sprof_profile *profile);

    int (*save)(sprof_profile *profile, const char *path, struct error_text *error_text);
    int (*print)(sprof_profile *profile, const struct print_request *request, FILE *out,
                 struct error_text *error_text);
    int (*select_measure)(sprof_profile *profile, const char *name, struct error_text *error_text);
    /* Returns false if there is no such row. */
    bool (*get)(sprof_profile *profile, enum profile_part part, uint64_t index,
                union profile_row *row);
};
