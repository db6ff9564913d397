/* What a recording is asked to do, from options or from SPROF_ variables. Uses libc alone, so that
 * the profiled program and `sprof run` accept the same text and refuse it in the same words. */
#pragma once

#include "format/nanoseconds.h"
#include "format/recording.h"

#include <limits.h>

enum { RATE_MAX_HZ = 20000 };
#define RECORDING_MIN_SIZE (UINT64_C(64) << 10)
#define RECORDING_DEFAULT_SIZE (UINT64_C(1) << 30)
#define RECORDING_MAX_SIZE (UINT64_C(64) << 30)
#define DEFAULT_OUTPUT "sprof.data"

/* A cause and its remedy, in one line without a newline. */
struct error_text {
    char text[PATH_MAX + 256];
};

/* All zero is the default for everything. */
struct settings {
    const char *output; /* borrowed; may hold %p, %h, %r and %t */
    uint32_t rate_hz;   /* 0 is the kernel's tick rate */
    enum sampling_clock clock;
    enum sampling_timer timer;
    uint64_t max_size;
    uint64_t delay_ns, duration_ns;
    bool paused, quiet;
    bool heap;
    uint64_t heap_interval; /* 0 adapts it to the program */
};

/* Each of these returns false, with an error text, for text that it cannot take. */

/* `name` is a long option without its dashes, such as "rate" or "max-size". */
bool settings_set(struct settings *settings, const char *name, const char *value,
                  struct error_text *error_text);
bool settings_read_environment(struct settings *settings, struct error_text *error_text);
/* Refuses combinations that cannot be delivered, such as the tick timer above the tick rate. */
bool settings_check(const struct settings *settings, struct error_text *error_text);

/* "250ms", "1.5s", "5m", "2h"; also ns and us. Only 0 may go without a unit. */
bool parse_duration(const char *text, uint64_t *ns);

uint32_t kernel_tick_ns(void);
uint32_t kernel_tick_hz(void);

/* Formats an error text, and returns false for the caller to pass on. */
__attribute__((format(printf, 2, 3))) bool set_error_text(struct error_text *error_text,
                                                          const char *format, ...);
