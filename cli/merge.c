/* sprof merge: any number of profiles, raw or finished, into one self-contained file. */
#include "cli/loading.h"
#include "cli/messages.h"
#include "format/output_path.h"
#include "profile/load.h"
#include "profile/merged_file.h"
#include "report/text.h"

#include <unistd.h>

static const char *output;

static bool add_file(struct merged_file *merged, const char *path, uint64_t *samples,
                     GError **error)
{
    g_autoptr(Profile) profile =
        profile_load(path, &(struct load_options){.timeline = true}, error);
    if (!profile)
        return false;
    note_flaws_of_files(profile);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++)
        *samples += PROFILE_AT(profile, trace, i)->samples;
    return merged_file_add(merged, profile, error);
}

static bool merge_files(const char *const *paths, int count, const char *path, GError **error)
{
    g_autoptr(MergedFile) merged = merged_file_create(path, error);
    if (!merged)
        return false;
    uint64_t samples = 0;
    progress_begin("Merging");
    for (int i = 0; i < count; i++)
        if (!add_file(merged, paths[i], &samples, error))
            return false;
    symbolize_with_progress(merged_file_stacks(merged), LOAD_SOURCES);
    g_autofree char *saved = merged_file_finish(merged, error);
    if (saved)
        note("wrote %s: %s sample%s from %s file%s",
             g_str_equal(saved, path) && !strchr(output, '%') ? output : saved,
             text_count(samples).text, samples == 1 ? "" : "s", text_count(count).text,
             count == 1 ? "" : "s");
    return saved;
}

static int merge_main(const struct invocation *invocation)
{
    if (!output)
        return wrong_call(&merge_command, "say where the merged profile goes, with -o OUT");
    if (g_str_equal(output, "-"))
        return wrong_call(&merge_command, "a profile cannot go to stdout; give -o a file");
    char path[PATH_MAX];
    struct complaint complaint;
    if (!output_path_expand(output, getpid(), path, &complaint))
        return wrong_call(&merge_command, "%s", complaint.text);

    static const char *const default_paths[] = {DEFAULT_OUTPUT};
    int count = invocation->operand_count;
    g_autoptr(GError) error = NULL;
    bool merged = merge_files(count ? (const char *const *)invocation->operands : default_paths,
                              MAX(count, 1), path, &error);
    progress_end();
    return merged ? STATUS_OK : fail_with(error);
}

const struct command merge_command = {
    .name = "merge",
    .summary = "join profiles into one self-contained file",
    .synopsis = "-o OUT [FILE...]",
    .description =
        "Joins profiles into one that holds its symbols and its hot source lines, and so reads the "
        "same after a rebuild or on another machine. Given one raw recording, as LD_PRELOAD leaves "
        "it, this finishes it: do that before the program is rebuilt.\n"
        "Runs, processes and threads stay apart. Runs lie one after another on the timeline, "
        "unless "
        "they overlapped, as the ranks of a job do. CPU and wall-clock profiles do not mix.\n"
        "A profile that is already at OUT becomes OUT.old; any other file there is left alone.",
    .operands = OPERANDS_PROFILES,
    .options =
        (const struct command_option[]){
            {"output", 'o', OPTION_PATH, &output, "OUT", "where the merged profile goes"},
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
