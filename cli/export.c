#include "cli/common/command.h"
#include "cli/common/destination.h"
#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "cli/export/formats.h"
#include "cli/export/gzip.h"
#include "profile/summary.h"
#include "report/remedies.h"
#include "view/text.h"

#include <string.h>
#include <unistd.h>

#define FORMAT_NAMES "json|folded|pprof|firefox|speedscope|chrome|callgrind|svg"

struct format {
    format_writer *write;
    enum granularity granularity; /* unless --granularity is given */
    bool has_timeline, has_zone_timings, compressed;
    const char *file_names[5]; /* patterns in lower case, without a final .gz */
};

/* In the order of FORMAT_NAMES. Of two that match a file name, the later one is meant. */
static const struct format formats[] = {
    {export_json, GRANULARITY_ADDRESS, .file_names = {"*.json"}},
    {export_folded, GRANULARITY_FUNCTION, .file_names = {"*.folded", "*.collapsed"}},
    {export_pprof, GRANULARITY_ADDRESS, .compressed = true,
     .file_names = {"*.pprof", "*.pb", "*.prof"}},
    {export_firefox, GRANULARITY_ADDRESS, .has_timeline = true, .has_zone_timings = true,
     .file_names = {"*.firefox.json", "*.firefox"}},
    {export_speedscope, GRANULARITY_FUNCTION, .has_timeline = true,
     .file_names = {"*.speedscope.json", "*.speedscope"}},
    {export_chrome, GRANULARITY_FUNCTION, .has_timeline = true, .has_zone_timings = true,
     .file_names = {"*.trace.json", "*.chrome.json", "*.perfetto.json", "*.trace", "*.chrome"}},
    {export_callgrind, GRANULARITY_LINE,
     .file_names = {"*.callgrind", "*callgrind.out", "callgrind.out.*"}},
    {export_svg, GRANULARITY_FUNCTION, .file_names = {"*.svg"}},
};

static int format_index = -1;
static const char *output;

static const struct format *format_of_file(const char *name)
{
    for (size_t i = G_N_ELEMENTS(formats); i-- > 0;) {
        const char *const *patterns = formats[i].file_names;
        for (size_t j = 0; j < G_N_ELEMENTS(formats[i].file_names) && patterns[j]; j++) {
            if (g_pattern_match_simple(patterns[j], name))
                return &formats[i];
        }
    }
    return NULL;
}

/* Returns false if neither --format nor the output's name says what to write. */
static bool choose_format(struct format *chosen)
{
    g_autofree char *base = g_path_get_basename(output ?: "-");
    g_autofree char *name = g_ascii_strdown(base, -1);
    bool compressed = g_str_has_suffix(name, ".gz");
    if (compressed)
        *strrchr(name, '.') = '\0';
    const struct format *format = format_index < 0 ? format_of_file(name) : &formats[format_index];
    if (!format)
        return false;
    *chosen = *format;
    chosen->compressed |= compressed;
    return true;
}

static int ask_for_format(void)
{
    if (!output)
        return wrong_call(&export_command, "say what to write: --format " FORMAT_NAMES);
    if (g_str_has_suffix(output, ".html"))
        return wrong_call(&export_command, "for an HTML page, use 'sprof view -o %s'", output);
    return wrong_call(&export_command, "the name %s tells no format; add --format " FORMAT_NAMES,
                      output);
}

/* The tool that reads an export cannot tell what is missing from it. */
static void note_limits(const struct format *format, const struct view *view)
{
    g_autoptr(GPtrArray) remedies = remedies_of(view);
    for (guint i = 0; i < remedies->len; i++)
        note("%s", (const char *)remedies->pdata[i]);
    uint64_t timings = profile_summarize(view->profile).zone_timings;
    uint64_t kept = PROFILE_COUNT(view->profile, zone_event);
    if (format->has_zone_timings && kept < timings)
        note("The timeline has only the %s of %s zone timings that were kept singly; 'sprof zones' "
             "counts all.",
             text_count(kept).text, text_count(timings).text);
}

static void move_source(struct profile *profile, struct sources *sources, const char **path)
{
    if (*path)
        *path = profile_intern(profile, sources_file(sources, *path)->disk_path);
}

/* Applies --source-map. It comes last, so that options match paths as they do in a report. */
static void move_sources(struct profile *profile, struct view *view)
{
    g_autoptr(Sources) sources = view_options_sources(view->options, profile);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++)
        move_source(profile, sources, &VIEW_AT(view, frame, i)->file);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, frame); i++)
        move_source(profile, sources, &PROFILE_AT(profile, frame, i)->function_file);
}

static int write_view(const struct format *format, const struct view *view,
                      struct destination *destination)
{
    static char buffer[1 << 16]; /* stdio's own would make a system call for every 4 KiB */
    setvbuf(destination->stream, buffer, _IOFBF, sizeof buffer);
    FILE *out = format->compressed ? gzip_stream(destination->stream) : destination->stream;
    if (!out)
        return fail("there is no memory left to compress the output");
    if (!isatty(fileno(destination->stream)))
        progress_begin("Exporting");
    format->write(view, out);
    if (format->compressed)
        fclose(out);
    progress_end();
    g_autoptr(GError) error = NULL;
    return destination_commit(destination, &error) ? STATUS_OK : fail_with(error);
}

static int export_main(const struct invocation *invocation)
{
    struct format format;
    if (!choose_format(&format))
        return ask_for_format();
    g_autoptr(GError) error = NULL;
    g_autoptr(Destination) destination = destination_open(output, &error);
    if (!destination)
        return fail_with(error);
    if (format.compressed && isatty(fileno(destination->stream)))
        return wrong_call(&export_command,
                          "this output is binary, and would garble the terminal; name a file with "
                          "-o, or redirect it");

    struct view_options *options = invocation->view;
    if (options->granularity == GRANULARITY_ADDRESS)
        options->granularity = format.granularity;
    g_autoptr(Profile) profile = load_for_view(invocation->operands, invocation->operand_count,
                                               format.has_timeline ? LOAD_TIMELINE : 0, options);
    if (!profile)
        return STATUS_FAILED;
    g_autoptr(view) selected = view_create(profile, options);
    view_trim(selected);
    note_limits(&format, selected);
    if (options->source_maps->len)
        move_sources(profile, selected);
    return write_view(&format, selected, destination);
}

static void keep_everything(struct view_options *options)
{
    options->frames = FRAMES_ALL;
    options->granularity = GRANULARITY_ADDRESS; /* which no option sets */
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a profile in the format of another tool",
    .synopsis = "[FILE...]",
    .description =
        "Writes the profile for scripts (json), flame graph tools (folded), go tool pprof, "
        "Pyroscope and Parca (pprof), the Firefox Profiler (firefox), speedscope, Perfetto "
        "(chrome) or KCachegrind (callgrind), or draws it as a flame graph (svg). All frames are "
        "kept unless --mine is given.\n"
        "Without --format, the name of the output decides: .json, .folded, .pprof or .pb.gz, "
        ".firefox.json, .speedscope.json, .trace.json, .callgrind or callgrind.out.*, and .svg. "
        "A further .gz compresses any of them.",
    .operands = OPERANDS_PROFILES,
    .options =
        (const struct command_option[]){
            {"format", 'f', OPTION_CHOICE, &format_index, FORMAT_NAMES,
             "What to write; by default, what the output's name says"},
            {"output", 'o', OPTION_PATH, &output, "FILE", "Where to write it; by default, stdout"},
            {0},
        },
    .view_groups = VIEW_OPTION_WHOSE | VIEW_OPTION_NAMES | VIEW_OPTION_SOURCE | VIEW_OPTION_STACKS |
                   VIEW_OPTION_SELECT | VIEW_OPTION_GROUP | VIEW_OPTION_MERGE | VIEW_OPTION_TRIM |
                   VIEW_OPTION_MEASURE,
    .set_view_defaults = keep_everything,
    .examples =
        (const struct command_example[]){
            {"sprof export -o cpu.pprof", "Write a file for go tool pprof"},
            {"sprof export --mine --granularity line -o flame.svg",
             "Draw a flame graph of your lines"},
            {"sprof export -o app.firefox.json.gz",
             "Write a timeline with zones for the Firefox Profiler"},
            {"sprof export --format json --thread worker", "Give some threads' stacks to a script"},
            {0},
        },
    .main = export_main,
};
