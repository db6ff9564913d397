/* A command describes itself in one table. Parsing, --help, the man pages and the shell completions
 * are all made from that table, so they cannot drift apart. A new command defines `NAME_command` in
 * cli/NAME.c, and is listed here and in cli/common/command.c. */
#pragma once

#include "view/options.h"

enum status {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_WRONG_CALL,
    STATUS_RUN_FAILED = 125, /* these three are as in env and the shells */
    STATUS_CANNOT_EXECUTE,
    STATUS_NOT_FOUND,
};

/* What an option takes, and so the type that its `value` points to. */
enum option_kind {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_PATH,     /* const char *; shells complete it as a file name */
    OPTION_CHOICE,   /* int or an enum: the index among the words of `argument`, as in "a|b|c" */
    OPTION_COUNT,    /* unsigned, at least 1 */
    OPTION_NUMBER,   /* double, at least 0; a trailing % is allowed */
    OPTION_DURATION, /* uint64_t, in nanoseconds, above 0 */
    OPTION_PATTERNS, /* GPtrArray * of view/patterns.h, made when the first is given */
    OPTION_SETTING,  /* struct settings (format/settings.h), set by the option's name */
    OPTION_VIEW,     /* nothing: these come from view/options.h, by `view_groups` */
    OPTION_HELP,     /* nothing: every command has it */
};

/* An option that is not given leaves its value alone. */
struct command_option {
    const char *name; /* without its dashes */
    char letter;      /* or 0 */
    enum option_kind kind;
    void *value;
    const char *argument; /* as help shows it, such as "FILE"; NULL if it takes none */
    const char *help;     /* a phrase with a capital and no full stop */
};

struct command_example {
    const char *call, *meaning;
};

/* What follows the options. */
enum operands {
    OPERANDS_PROFILES, /* files; options may stand among them */
    OPERANDS_COMMAND,  /* another program's command line, which ends our options */
    OPERANDS_PROCESS,  /* a process id, and then one of `actions` if there are any */
    OPERANDS_NAME,     /* one of sprof's commands */
};

struct invocation {
    char **operands; /* ends with NULL */
    int operand_count;
    struct view_options *view; /* the defaults, changed by the view options that were given */
};

struct command {
    const char *name;
    const char *summary;     /* a phrase with a capital and no full stop */
    const char *synopsis;    /* of the operands, such as "[FILE...]" */
    const char *description; /* sentences, unwrapped; "\n" parts paragraphs */
    enum operands operands;
    const char *actions;                  /* "a|b|c", or NULL */
    const struct command_option *options; /* ends with {0}; may be NULL */
    unsigned view_groups;                 /* the VIEW_OPTION_ kinds that it takes, or 0 */
    void (*set_view_defaults)(struct view_options *view); /* before parsing; may be NULL */
    struct settings *settings; /* is read from SPROF_ variables before parsing; may be NULL */
    const struct command_example *examples;           /* ends with {0} */
    int (*main)(const struct invocation *invocation); /* returns the exit status */
};

extern const struct command run_command, attach_command, report_command, annotate_command,
    zones_command, compare_command, diff_command, view_command, export_command, info_command,
    merge_command, top_command, ctl_command, help_command;

/* In the order that help lists them; ends with NULL. */
extern const struct command *const commands[];

/* Returns NULL if there is none of that name. */
const struct command *command_named(const char *name);

/* Its own options, its view options and --help, as struct command_option. The caller frees it. */
GArray *command_options(const struct command *command);

/* The words that an option's argument must be one of, as "a|b|c", or NULL. */
const char *option_choices(const struct command_option *option);
