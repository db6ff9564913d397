/* sprof annotate: source or instructions with a percentage on each line, or a list for editors. */
#include "cli/annotate/listing.h"
#include "cli/annotate/routines.h"
#include "cli/common/command.h"
#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "cli/common/terminal.h"
#include "report/heading.h"
#include "report/print.h"
#include "report/remedies.h"
#include "report/report.h"
#include "view/idle.h"
#include "view/patterns.h"

static struct {
    GPtrArray *functions;
    bool quickfix, instructions;
} given;

static int explain_no_function(const struct view *view)
{
    if (!given.functions->len)
        return fail("no function is above the floor; lower it, as with --min-percent 0");
    g_autofree char *patterns = patterns_text(given.functions);
    return fail("no sampled function%s matches --function '%s'; 'sprof report --flat' lists them%s",
                view->options->has_floor ? " above the floor" : "", patterns,
                view->folded ? ", and --all takes in those of libraries" : "");
}

static void print_preamble(const struct listing *listing, const char *legend)
{
    const struct view *view = listing->annotation->view;
    report_print_totals(view, &listing->style, listing->out);
    g_autofree char *selection = heading_selection(view);
    sentence_print(selection, INK_PLAIN, &listing->style, listing->out);
    sentence_print(legend, INK_DIM, &listing->style, listing->out);
    if (view->unfolded)
        report_print_legend(view, &listing->style, listing->out);
}

static void print_ending(const struct listing *listing, const GArray *idle_pools)
{
    const struct view *view = listing->annotation->view;
    report_print_idle(view, idle_pools, &listing->style, listing->out);
    report_print_remedies(view, &listing->style, listing->out, paged_notes());
}

static int show_source(const struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    g_autofree char *legend = g_strconcat(
        annotation->view->measure == MEASURE_TIME ? "Own time" : "Own",
        annotation->view->folded ? " is a line's own code and the libraries that it calls; "
                                   "total adds the functions of yours that it calls."
                                 : " is a line's own code; total adds what it calls.",
        NULL);
    print_preamble(listing, legend);
    list_source(listing);
    if (annotation->functions_left_out) {
        g_autofree char *rest =
            g_strdup_printf("%s %s more function%s (%s); --min-percent 0 shows all.",
                            text_glyph(&listing->style, "…", "..."),
                            text_count(annotation->functions_left_out).text,
                            text_plural(annotation->functions_left_out),
                            share_of(annotation->view, annotation->time_left_out).text);
        fputc('\n', listing->out);
        sentence_print(rest, INK_DIM, &listing->style, listing->out);
    }
    return STATUS_OK;
}

static int show_instructions(const struct listing *listing, struct profile *profile)
{
    progress_begin("Reading code");
    g_autoptr(GArray) routines = routines_of(listing->annotation, profile);
    progress_end();
    if (routines->len == 0)
        return fail("no compiled function has enough time of its own; name one with --function");

    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    bool any_decoded = false;
    for (uint32_t i = 0; i < routines->len; i++) {
        const struct routine *routine = ROUTINE_AT(routines, i);
        any_decoded |= !routine->error;
        if (routine->error && g_hash_table_add(told, routine->error->message))
            note("no instructions for %s: %s",
                 VIEW_AT(listing->annotation->view, frame, routine->frame)->name,
                 routine->error->message);
    }
    if (!any_decoded)
        return STATUS_FAILED;
    print_preamble(listing, "A sample lands on the instruction after the slow one, as a rule. "
                            "Total adds what a call leads to.");
    list_instructions(listing, routines);
    return STATUS_OK;
}

static int show_quickfix(const struct listing *listing)
{
    uint32_t count = list_quickfix(listing);
    g_autoptr(GPtrArray) remedies = remedies_of(listing->annotation->view);
    for (uint32_t i = 0; i < remedies->len; i++)
        note("%s", (const char *)remedies->pdata[i]);
    return count ? STATUS_OK
                 : fail("no source line has enough time of its own: compile with -g, or lower the "
                        "floor with --min-percent");
}

static int annotate(struct profile *profile, struct view_options *options)
{
    /* Only addresses have columns and instructions. */
    options->granularity =
        given.quickfix || given.instructions ? GRANULARITY_ADDRESS : GRANULARITY_LINE;
    g_autoptr(view) shown = view_create(profile, options);
    if (shown->total.samples == 0) {
        g_autofree char *reason = view_why_empty(shown);
        return fail("%s", reason);
    }
    g_autoptr(GArray) idle_pools = view_set_idle_aside(shown);
    g_autoptr(Annotation) annotation = annotation_create(shown, given.functions);
    if (annotation->functions->len == 0)
        return explain_no_function(shown);

    struct text_style style = text_style_of(stdout);
    struct listing listing = {annotation, report_style(options, &style), stdout};
    if (given.quickfix)
        return show_quickfix(&listing);
    listing.out = paged_stdout();
    int status = given.instructions ? show_instructions(&listing, profile) : show_source(&listing);
    if (status == STATUS_OK)
        print_ending(&listing, idle_pools);
    return status;
}

static int annotate_main(const struct invocation *invocation)
{
    g_autoptr(GPtrArray) functions = given.functions ? given.functions : patterns_create();
    given.functions = functions;
    if (given.quickfix && given.instructions)
        return wrong_call(&annotate_command, "--quickfix and --asm do not go together");
    g_autoptr(Profile) profile =
        load_for_view(invocation->operands, invocation->operand_count, 0, invocation->view);
    return profile ? annotate(profile, invocation->view) : STATUS_FAILED;
}

const struct command annotate_command = {
    .name = "annotate",
    .summary = "Show source with a percentage on each line",
    .synopsis = "[FILE...]",
    .description =
        "Shows the source of the hottest functions, down to 1% of the time. 'own' "
        "is the time in a line's own code and in the libraries that it calls, which the arrow "
        "names; 'total' adds the functions of yours that it calls.\n"
        "A file that has changed since the recording, or is gone, is flagged, and shown by the "
        "lines that 'sprof run' stored in the profile.",
    .operands = OPERANDS_PROFILES,
    .options =
        (const struct command_option[]){
            {"function", 0, OPTION_PATTERNS, &given.functions, "RE",
             "Show only matching functions, and the whole of each"},
            {"quickfix", 0, OPTION_FLAG, &given.quickfix, NULL,
             "List the hottest lines as FILE:LINE:COLUMN, for Vim, Emacs and VS Code"},
            {"asm", 0, OPTION_FLAG, &given.instructions, NULL,
             "Show instructions, under the lines that they came from"},
            {0},
        },
    .view_groups = VIEW_OPTION_WHOSE | VIEW_OPTION_NAMES | VIEW_OPTION_WIDTH | VIEW_OPTION_SOURCE |
                   VIEW_OPTION_STACKS | VIEW_OPTION_SELECT | VIEW_OPTION_TRIM | VIEW_OPTION_ORDER |
                   VIEW_OPTION_IDLE | VIEW_OPTION_MEASURE,
    .examples =
        (const struct command_example[]){
            {"sprof annotate", "The hot functions of sprof.data"},
            {"sprof annotate --function parse --asm", "One function's instructions"},
            {"sprof annotate --quickfix > hot.txt", "A list for 'vim -q hot.txt'"},
            {"sprof annotate --source-map /build=.", "A profile of a program built elsewhere"},
            {0},
        },
    .main = annotate_main,
};
