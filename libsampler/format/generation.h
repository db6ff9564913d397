/* Generations let a recording of fixed size run for ever. Uses libc alone. */
#pragma once

#include "format/recording.h"

/* Ends the current generation at `now_ns` (CLOCK_MONOTONIC) and starts the next. The one that ended
 * stays readable until the next turn; the blocks of older ones are recycled. A writer that was in
 * the middle of a record finishes it in the ended generation, so wait a moment before reading.
 * Returns false if another turn is under way. */
bool recording_turn(struct recording_header *recording, uint64_t now_ns);
