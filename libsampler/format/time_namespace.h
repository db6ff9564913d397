/* A time namespace shifts CLOCK_MONOTONIC, and a recording keeps to its creator's. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How far this process's clock is ahead of the machine's. False if /proc does not tell. */
bool read_time_offset(int64_t *offset_ns);
