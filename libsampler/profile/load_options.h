/* Which parts of a file to read. */
#pragma once

#include "profile/profile.h"

/* NULL, or all zero, is the default for everything. */
struct load_options {
    bool timeline;            /* fill the event and zone event tables too */
    bool previous_generation; /* of a raw recording: the one that recording_turn has just ended */
    bool trusted;             /* it is known to be recorded here: see from_elsewhere in a module */
    uint64_t last_ns; /* of a live recording: only the samples this recent. CPU times stay whole */
    const struct bench_run *bench; /* of a raw recording: read this alone */
};
