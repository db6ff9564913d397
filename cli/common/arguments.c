#include "cli/common/arguments.h"

#include "format/settings.h"
#include "view/patterns.h"

#include <getopt.h>
#include <string.h>

enum { FIRST_LONG_CODE = 256 }; /* getopt's code for a long option is this plus its index */

bool is_misspelling(const char *typed, const char *meant)
{
    size_t typed_left = strlen(typed), meant_left = strlen(meant);
    for (; typed_left && meant_left && *typed == *meant; typed_left--, meant_left--)
        typed++, meant++;
    for (; typed_left && meant_left && typed[typed_left - 1] == meant[meant_left - 1]; meant_left--)
        typed_left--;
    bool swapped =
        typed_left == 2 && meant_left == 2 && typed[0] == meant[1] && typed[1] == meant[0];
    return swapped || (typed_left <= 1 && meant_left <= 1);
}

static bool refuse_value(const struct command_option *option, const char *wanted, const char *text,
                         GError **error)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s takes %s, not '%s'",
                option->name, wanted, text);
    return false;
}

static bool store_choice(const struct command_option *option, const char *text, GError **error)
{
    int index = choice_index(option->argument, text);
    if (index >= 0) {
        *(int *)option->value = index;
        return true;
    }
    g_autofree char *wanted = g_strconcat("one of ", option->argument, NULL);
    return refuse_value(option, wanted, text, error);
}

static bool store_count(const struct command_option *option, const char *text, GError **error)
{
    guint64 count;
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &count, NULL))
        return refuse_value(option, "a whole number from 1 to 2147483647", text, error);
    *(unsigned *)option->value = count;
    return true;
}

static bool store_setting(const struct command_option *option, const char *text, GError **error)
{
    struct error_text error_text;
    if (settings_set(option->value, option->name, text ?: "1", &error_text))
        return true;
    g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, error_text.text);
    return false;
}

static bool store_pattern(const struct command_option *option, const char *text, GError **error)
{
    GPtrArray **patterns = option->value;
    if (!*patterns)
        *patterns = patterns_create();
    if (patterns_add(*patterns, text, error))
        return true;
    g_prefix_error(error, "--%s '%s': ", option->name, text);
    return false;
}

static bool store(const struct command_option *option, const char *text, struct view_options *view,
                  GError **error)
{
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)option->value = true;
        return true;
    case OPTION_PATH:
    case OPTION_TEXT:
        *(const char **)option->value = text;
        return *text || refuse_value(option, option->argument, text, error);
    case OPTION_CHOICE:
        return store_choice(option, text, error);
    case OPTION_COUNT:
        return store_count(option, text, error);
    case OPTION_NUMBER:
        return parse_fraction(text, "%", G_MAXDOUBLE, option->value) ||
               refuse_value(option, "a number such as 5 or 2.5", text, error);
    case OPTION_DURATION:
        return (parse_duration(text, option->value) && *(uint64_t *)option->value > 0) ||
               refuse_value(option, "a time with its unit, such as 250ms, 2s or 5m", text, error);
    case OPTION_PATTERNS:
        return store_pattern(option, text, error);
    case OPTION_SETTING:
        return store_setting(option, text, error);
    default:
        return view_options_set(view, option->name, text, error);
    }
}

static const struct command_option *option_with_code(const struct command_option *options, int code)
{
    if (code >= FIRST_LONG_CODE)
        return &options[code - FIRST_LONG_CODE];
    for (; code && options->name; options++)
        if (options->letter == code)
            return options;
    return NULL;
}

static char *attribution_unknown(const struct command_option *options, const char *word)
{
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    g_autoptr(GString) near = g_string_new(NULL);
    for (; options->name; options++)
        if (g_str_has_prefix(options->name, name) || is_misspelling(name, options->name))
            g_string_append_printf(near, "%s--%s", near->len ? " or " : "; did you mean ",
                                   options->name);
    return g_strdup_printf("there is no option --%s%s%s", name, near->str, near->len ? "?" : "");
}

/* Puts in words what getopt_long has just refused. */
static char *explain_refusal(const struct command *command, const struct command_option *options,
                             char **words)
{
    if (command->operands == OPERANDS_COMMAND &&
        (optopt == 'p' || (!optopt && g_str_has_prefix(words[optind - 1], "--pid"))))
        return g_strdup("for a process that is already running, use 'sprof attach PID'");
    const struct command_option *option = option_with_code(options, optopt);
    if (option && option->argument)
        return g_strdup_printf("--%s needs a value: %s", option->name, option->argument);
    if (option)
        return g_strdup_printf("--%s takes no value", option->name);
    if (optopt)
        return g_strdup_printf("there is no option -%c", optopt);
    return attribution_unknown(options, words[optind - 1]);
}

enum parse_result arguments_parse(const struct command *command, int count, char **words,
                                  struct invocation *invocation, GError **error)
{
    g_autoptr(GArray) table = command_options(command);
    const struct command_option *options = (void *)table->data;
    g_assert(options);
    g_autofree struct option *long_options = g_new0(struct option, table->len + 1);
    g_autoptr(GString) letters = g_string_new(command->operands == OPERANDS_COMMAND ? "+:" : ":");
    for (unsigned i = 0; i < table->len; i++) {
        bool has_argument = options[i].argument != NULL;
        long_options[i] = (struct option){options[i].name, has_argument, NULL, FIRST_LONG_CODE + i};
        if (options[i].letter)
            g_string_append_printf(letters, "%c%s", options[i].letter, has_argument ? ":" : "");
    }

    struct error_text error_text;
    bool variables_valid =
        !command->settings || settings_read_environment(command->settings, &error_text);
    optind = 0;
    for (int code; (code = getopt_long(count, words, letters->str, long_options, NULL)) != -1;) {
        const struct command_option *option = option_with_code(options, code);
        if (!option) {
            g_autofree char *reason = explain_refusal(command, options, words);
            g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION, reason);
            return PARSE_REFUSED;
        }
        if (option->kind == OPTION_HELP)
            return PARSE_WANTS_HELP;
        if (!store(option, optarg, invocation->view, error))
            return PARSE_REFUSED;
    }
    if (!variables_valid) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, error_text.text);
        return PARSE_REFUSED;
    }
    invocation->operands = words + optind;
    invocation->operand_count = count - optind;
    return PARSE_DONE;
}
