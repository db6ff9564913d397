/* What sprof_bench shares with the calls that steer the recording. All need LOCK_SESSION, and
 * return 0 or a negative errno with sprof_error set. */
#pragma once

#include "api/reader_ops.h"

int control_check_sampling(uint32_t rate_hz, enum sprof_clock clock);

/* Makes sure that there is a recording, though it starts no sampling. */
int control_create_recording(const struct settings *settings);

/* `bench` may be NULL. */
int control_read_recording(const struct reader_ops *ops, const struct bench_run *bench,
                           sprof_profile **profile);

/* Frees the room of finished benches, if the recording holds nothing else. */
void control_tidy_recording(void);
