/* Command lines, one word a line, through each command's own table. The view options that come out
 * are then used on a profile. No command is run. */
#include "cli/common/arguments.h"
#include "tests/fuzz/viewing.h"
#include "tests/unit/support/random_profile.h"

#include <getopt.h>

/* glibc's regcomp, which is not ours, takes time exponential in nested repetitions. */
static bool may_stall_regcomp(const char *text)
{
    int repetitions = 0;
    for (; *text; text++) {
        if (*text == '{' || (*text == '\\' && g_ascii_isalnum(text[1])))
            return true;
        repetitions += strchr("*+?", *text) != NULL;
    }
    return repetitions > 6;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct profile *profile;
    if (!profile)
        profile = random_profile(1, &(struct random_shape){.samples = 60, .wall = true});
    g_autofree char *text = g_strndup((const char *)bytes, size);
    g_auto(GStrv) words = g_strsplit(text, "\n", 0);
    const struct command *command = words[0] ? command_named(words[0]) : NULL;
    if (!command || may_stall_regcomp(text))
        return 0;

    g_autoptr(view_options) view = view_options_create();
    g_autoptr(GError) error = NULL;
    struct invocation invocation = {.view = view};
    optind = 0;
    enum parse_result result =
        arguments_parse(command, g_strv_length(words), words, &invocation, &error);
    g_assert_true((result == PARSE_REFUSED) == (error != NULL));
    if (result == PARSE_DONE)
        view_everything(profile, view);
    return 0;
}
