/* sprof merge: any number of profiles, raw or finished, into one self-contained file. */
#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "format/output_path.h"
#include "profile/files/load.h"
#include "profile/files/merged_file.h"
#include "profile/files/save.h"
#include "profile/summary.h"
#include "view/text.h"

#include <unistd.h>

static const char *output;

static struct profile *load_file(const char *path, uint64_t *samples, GError **error)
{
    struct profile *profile = profile_load(path, &(struct load_options){.timeline = true}, error);
    if (!profile)
        return NULL;
    note_flaws_of_files(profile);
    *samples += profile_summarize(profile).samples;
    return profile;
}

/* Says what is missing while the inputs are there. Servers may have gained debug data since. */
static void store_symbols(struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++)
        PROFILE_AT(profile, module, i)->asked_servers = false;
    symbolize_with_progress(profile, LOAD_SOURCES);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++)
        if (PROFILE_AT(profile, module, i)->note)
            note("%s", PROFILE_AT(profile, module, i)->note);
    progress_begin("Writing");
}

/* These two return where the profile went, or NULL. */

static char *finish_file(const char *input, const char *path, uint64_t *samples, GError **error)
{
    g_autoptr(Profile) profile = load_file(input, samples, error);
    if (!profile)
        return NULL;
    store_symbols(profile);
    return profile_save(profile, path, error);
}

static char *merge_files(char *const *inputs, const char *path, uint64_t *samples, GError **error)
{
    g_autoptr(MergedFile) merged = merged_file_create(path, error);
    if (!merged)
        return NULL;
    for (; *inputs; inputs++) {
        g_autoptr(Profile) profile = load_file(*inputs, samples, error);
        if (!profile || !merged_file_add(merged, profile, error))
            return NULL;
    }
    store_symbols(merged_file_stacks(merged));
    return merged_file_finish(merged, error);
}

static int merge_main(const struct invocation *invocation)
{
    if (!output)
        return wrong_call(&merge_command, "say where the merged profile goes, with -o OUT");
    if (g_str_equal(output, "-"))
        return wrong_call(&merge_command, "a profile cannot go to stdout; give -o a file");
    char path[PATH_MAX];
    struct error_text error_text;
    if (!output_path_expand(output, getpid(), path, &error_text))
        return wrong_call(&merge_command, "%s", error_text.text);

    int count = invocation->operand_count;
    note_stray_files(invocation->operands, count);
    uint64_t samples = 0;
    g_autoptr(GError) error = NULL;
    progress_begin("Reading samples");
    g_autofree char *saved =
        count > 1
            ? merge_files(invocation->operands, path, &samples, &error)
            : finish_file(count ? invocation->operands[0] : DEFAULT_OUTPUT, path, &samples, &error);
    progress_end();
    if (!saved)
        return fail_with(error);
    bool as_typed = g_str_equal(saved, path) && !strchr(output, '%');
    note("wrote %s: %s sample%s from %s file%s", as_typed ? output : saved,
         text_count(samples).text, text_plural(samples), text_count(MAX(count, 1)).text,
         text_plural(MAX(count, 1)));
    return STATUS_OK;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "Join profiles into one self-contained file",
    .synopsis = "-o OUT [FILE...]",
    .description =
        "Joins profiles into one that holds its symbols and its hot source lines, and so reads the "
        "same after a rebuild or on another machine. Given one raw recording, as LD_PRELOAD leaves "
        "it, this finishes it: do that before the program is rebuilt.\n"
        "Runs, processes and threads stay apart. Runs lie one after another on the timeline, "
        "unless they overlapped, as the ranks of a job do. CPU and wall-clock profiles do not "
        "mix.\n"
        "A profile that is already at OUT becomes OUT.old; any other file there is left alone.",
    .operands = OPERANDS_PROFILES,
    .options =
        (const struct command_option[]){
            {"output", 'o', OPTION_PATH, &output, "OUT", "Where the merged profile goes"},
            {0},
        },
    .examples =
        (const struct command_example[]){
            {"sprof merge -o job.data prof.0 prof.1", "Join the ranks of a job"},
            {"sprof merge -o keep.data sprof.data", "Store the symbols in a raw recording"},
            {0},
        },
    .main = merge_main,
};
