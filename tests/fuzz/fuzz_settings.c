/* The values of SPROF_ variables and of the options that stand for them, as NAME=VALUE lines. */
#include "format/output_path.h"

#include <glib.h>

static bool take(char **lines, struct error_text *error_text)
{
    struct settings settings = {0};
    for (; *lines; lines++) {
        char *equals = strchr(*lines, '=');
        if (!equals)
            continue;
        *equals = '\0';
        if (!settings_set(&settings, *lines, equals + 1, error_text))
            return false;
    }
    g_assert_true(settings.rate_hz <= RATE_MAX_HZ && settings.max_size <= RECORDING_MAX_SIZE);
    char path[PATH_MAX];
    return settings_check(&settings, error_text) &&
           output_path_expand(settings.output, 1, path, error_text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    struct error_text error_text = {""};
    g_assert_true(take(lines, &error_text) || error_text.text[0]);
    return 0;
}
