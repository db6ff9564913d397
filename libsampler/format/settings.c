#include "format/settings.h"

#include "format/heap.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct unit {
    const char *suffix;
    uint64_t factor;
};

bool set_error_text(struct error_text *error_text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error_text->text, sizeof error_text->text, format, arguments);
    va_end(arguments);
    for (char *c = error_text->text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    return false;
}

/* Not strtod, which would follow the profiled program's locale and take "nan" and "0x10". */
static bool parse_quantity(const char *text, const struct unit *units, uint64_t *result)
{
    const double too_large = 0x1p62;
    double digits = 0, divisor = 1;
    bool seen_digit = false, seen_point = false;
    for (text += strspn(text, " \t");; text++) {
        if (*text >= '0' && *text <= '9') {
            digits = digits * 10 + (*text - '0');
            divisor *= seen_point ? 10 : 1;
            seen_digit = true;
        } else if (*text == '.' && !seen_point) {
            seen_point = true;
        } else {
            break;
        }
    }
    text += strspn(text, " \t");
    size_t length = strcspn(text, " \t\r\n");
    if (!seen_digit || text[length + strspn(text + length, " \t\r\n")])
        return false;
    for (; units->suffix; units++) {
        if (strlen(units->suffix) != length || strncasecmp(text, units->suffix, length) != 0)
            continue;
        double value = digits * (double)units->factor / divisor;
        if (!(value < too_large) || (units->factor == 0 && digits > 0))
            return false;
        *result = (uint64_t)value;
        /* A fraction of the least unit is no amount of it. */
        return units->factor > 1 || (double)*result == value;
    }
    return false;
}

bool parse_duration(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {
        {"", 0},           {"ns", 1},          {"us", 1000},         {"ms", 1000000},
        {"s", 1000000000}, {"m", 60000000000}, {"min", 60000000000}, {"h", 3600000000000},
        {NULL, 0}};
    return parse_quantity(text, units, ns);
}

static bool set_output(struct settings *settings, const char *value)
{
    settings->output = value;
    return *value;
}

static bool set_rate(struct settings *settings, const char *value)
{
    static const struct unit units[] = {{"", 1}, {"Hz", 1}, {"k", 1000}, {"kHz", 1000}, {NULL, 0}};
    uint64_t rate;
    if (!parse_quantity(value, units, &rate) || rate < 1 || rate > RATE_MAX_HZ)
        return false;
    settings->rate_hz = rate;
    return true;
}

static bool parse_size(const char *value, uint64_t *size)
{
    static const struct unit units[] = {{"", 1},         {"B", 1},         {"K", 1 << 10},
                                        {"KB", 1 << 10}, {"KiB", 1 << 10}, {"M", 1 << 20},
                                        {"MB", 1 << 20}, {"MiB", 1 << 20}, {"G", 1 << 30},
                                        {"GB", 1 << 30}, {"GiB", 1 << 30}, {NULL, 0}};
    return parse_quantity(value, units, size);
}

static bool set_heap_interval(struct settings *settings, const char *value)
{
    settings->heap = true;
    return parse_size(value, &settings->heap_interval) && settings->heap_interval >= 1 &&
           settings->heap_interval <= HEAP_MAX_INTERVAL;
}

static bool set_max_size(struct settings *settings, const char *value)
{
    return parse_size(value, &settings->max_size) && settings->max_size >= RECORDING_MIN_SIZE &&
           settings->max_size <= RECORDING_MAX_SIZE;
}

static int position_in(const char *const *words, const char *value)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(words[i], value) == 0)
            return i;
    return -1;
}

static bool set_clock(struct settings *settings, const char *value)
{
    int position = position_in((const char *[]){"cpu", "wall", NULL}, value);
    settings->clock = position < 0 ? settings->clock : (enum sampling_clock)position;
    return position >= 0;
}

static bool set_timer(struct settings *settings, const char *value)
{
    int position = position_in((const char *[]){"auto", "tick", "precise", NULL}, value);
    settings->timer = position < 0 ? settings->timer : (enum sampling_timer)position;
    return position >= 0;
}

static bool set_delay(struct settings *settings, const char *value)
{
    return parse_duration(value, &settings->delay_ns);
}

static bool set_duration(struct settings *settings, const char *value)
{
    return parse_duration(value, &settings->duration_ns) && settings->duration_ns > 0;
}

/* An option without an argument passes NULL. */
static bool parse_switch(const char *value, bool *on)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on", NULL};
    int position = value ? position_in(words, value) : 1;
    *on = position % 2 == 1;
    return position >= 0;
}

static bool set_paused(struct settings *settings, const char *value)
{
    return parse_switch(value, &settings->paused);
}

static bool set_heap(struct settings *settings, const char *value)
{
    return parse_switch(value, &settings->heap);
}

static bool set_quiet(struct settings *settings, const char *value)
{
    return parse_switch(value, &settings->quiet);
}

static const struct setting {
    const char *name, *variable, *expected;
    bool (*set)(struct settings *settings, const char *value);
} all_settings[] = {
    {"output", "SPROF_OUTPUT", "a file name", set_output},
    {"rate", "SPROF_RATE", "a whole number of samples a second from 1 to 20000", set_rate},
    {"timer", "SPROF_TIMER", "auto, tick or precise", set_timer},
    {"max-size", "SPROF_MAX_SIZE", "a size from 64K to 64G, such as 200M", set_max_size},
    {"clock", "SPROF_CLOCK", "cpu or wall", set_clock},
    {"delay", "SPROF_DELAY", "a time with its unit, such as 250ms, 2s or 5m", set_delay},
    {"duration", "SPROF_DURATION", "a time above 0 with its unit, such as 250ms, 2s or 5m",
     set_duration},
    {"paused", "SPROF_PAUSED", "1 or 0", set_paused},
    {"heap-interval", "SPROF_HEAP_INTERVAL", "a size from 1 to 1G, such as 64K", set_heap_interval},
    {"heap", "SPROF_HEAP", "1 or 0", set_heap},
    {"quiet", "SPROF_QUIET", "1 or 0", set_quiet},
};
enum { SETTING_COUNT = sizeof all_settings / sizeof *all_settings };

bool settings_set(struct settings *settings, const char *name, const char *value,
                  struct error_text *error_text)
{
    for (const struct setting *setting = all_settings; setting < all_settings + SETTING_COUNT;
         setting++)
        if (strcmp(setting->name, name) == 0)
            return setting->set(settings, value) ||
                   set_error_text(error_text, "--%s takes %s, not '%.100s'", name,
                                  setting->expected, value);
    return set_error_text(error_text, "there is no setting named '%.100s'", name);
}

bool settings_read_environment(struct settings *settings, struct error_text *error_text)
{
    for (const struct setting *setting = all_settings; setting < all_settings + SETTING_COUNT;
         setting++) {
        const char *value = secure_getenv(setting->variable);
        if (value && *value && !setting->set(settings, value))
            return set_error_text(error_text, "%s takes %s, not '%.100s'", setting->variable,
                                  setting->expected, value);
    }
    return true;
}

uint32_t kernel_tick_ns(void)
{
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return resolution.tv_nsec;
}

uint32_t kernel_tick_hz(void)
{
    uint32_t tick_ns = kernel_tick_ns();
    return (NS_PER_SECOND + tick_ns / 2) / tick_ns;
}

bool settings_check(const struct settings *settings, struct error_text *error_text)
{
    if (settings->timer != TIMER_TICK)
        return true;
    if (settings->clock == SAMPLING_WALL)
        return set_error_text(error_text,
                              "the tick timer counts only CPU time; use the auto or the "
                              "precise timer with the wall clock");
    if (settings->rate_hz > kernel_tick_hz())
        return set_error_text(
            error_text,
            "the tick timer cannot go above this kernel's %u Hz; use the auto or the "
            "precise timer for %u Hz",
            kernel_tick_hz(), settings->rate_hz);
    return true;
}
