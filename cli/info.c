/* sprof info: what was recorded, how, and how well. */
#include "cli/common/loading.h"
#include "cli/common/messages.h"
#include "cli/common/terminal.h"
#include "format/settings.h"
#include "profile/compare.h"
#include "profile/ending.h"
#include "profile/summary.h"
#include "report/sheet.h"
#include "report/stream_style.h"
#include "view/runtimes.h"

struct info {
    const struct profile *profile;
    const struct view_options *options;
    struct profile_summary summary;
    struct text_style style;
    FILE *out;
    uint64_t *thread_samples, *process_samples, *run_samples, *module_samples;
};

G_GNUC_PRINTF(3, 4)
static void print_fact(const struct info *info, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_safe(text, info->style.utf8);
    fprintf(info->out, "%s%-10s%s %s\n", text_ink(&info->style, INK_BOLD), label,
            text_ink(&info->style, INK_PLAIN), safe);
}

static void print_title(const struct info *info, const char *title)
{
    fprintf(info->out, "\n%s%s%s\n", text_ink(&info->style, INK_BOLD), title,
            text_ink(&info->style, INK_PLAIN));
}

static const char *or_unknown(const char *text)
{
    return text && *text ? text : "(unknown)";
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * part / whole : 0;
}

static void print_origin(const struct info *info)
{
    const struct profile_run *run = PROFILE_AT(info->profile, run, 0);
    uint32_t runs = PROFILE_COUNT(info->profile, run);
    if (runs > 1)
        print_fact(info, "Runs", "%s, listed below; this is the first", text_count(runs).text);
    print_fact(info, "Command", "%s", or_unknown(run->command));
    print_fact(info, "Folder", "%s", or_unknown(run->directory));
    print_fact(info, "Host", "%s", or_unknown(run->host));
    if (run->rank >= 0)
        print_fact(info, "Rank", "%d", run->rank);

    char started[64] = "";
    struct tm local;
    if (localtime_r(&(time_t){run->start_unix_ns / NS_PER_SECOND}, &local))
        strftime(started, sizeof started, "%Y-%m-%d %H:%M:%S %z", &local);
    print_fact(info, "Started", "%s", started);
    fputs(runs > 1 ? "\n" : "", info->out);
}

static void print_measures(const struct info *info)
{
    g_autofree char *names = measure_list(info->profile);
    const struct profile_summary *summary = &info->summary;
    if (profile_measures(info->profile) != MEASURE_BIT(MEASURE_TIME))
        print_fact(info, "Measures", "%s (--measure picks one)", names);
    if (summary->measure != MEASURE_TIME)
        print_fact(info, "Samples", "%s, standing for %s %s", text_count(summary->samples).text,
                   text_amount(measure_unit(summary->measure), summary->weight).text,
                   measure_phrase(summary->measure, summary->clock));
}

static void print_sampling(const struct info *info)
{
    const struct profile_summary *summary = &info->summary;
    bool wall = summary->clock == SAMPLING_WALL;
    print_fact(info, "Clock", "%s",
               wall ? "wall (time on a CPU, and time spent blocked)" : "cpu (time on a CPU)");
    g_autofree char *asked =
        summary->asked_hz ? g_strdup_printf("%u Hz", summary->asked_hz) : g_strdup("several rates");
    print_fact(info, "Rate", "%s asked, %s Hz achieved", asked,
               text_decimal(summary->achieved_hz, 1).text);
    print_fact(info, "Samples", "%s, standing for %s", text_count(summary->samples).text,
               text_duration(summary->weight).text);
    if (wall)
        print_fact(info, "States", "%s running, %s runnable, %s on locks, %s asleep, %s in I/O",
                   text_duration(summary->state_ns[STATE_RUNNING]).text,
                   text_duration(summary->state_ns[STATE_RUNNABLE]).text,
                   text_duration(summary->state_ns[STATE_LOCK]).text,
                   text_duration(summary->state_ns[STATE_SLEEP]).text,
                   text_duration(summary->state_ns[STATE_IO]).text);
    print_fact(info, "Wall time", "%s", text_duration(summary->wall_ns).text);
    print_fact(info, "CPU time", "%s, of which %s (%s%%) is unsampled",
               text_duration(summary->cpu_ns).text, text_duration(summary->unsampled_ns).text,
               text_decimal(percent(summary->unsampled_ns, summary->cpu_ns), 1).text);
}

static void print_usage(const struct info *info)
{
    const struct usage *usage = &info->summary.usage;
    if (!usage->peak_bytes)
        return;
    print_fact(info, "Resources",
               "%s user, %s system, by the command and the children that it waited for",
               text_duration(usage->user_ns).text, text_duration(usage->system_ns).text);
    print_fact(info, "", "%s page faults, %s of them from a disk", text_count(usage->faults).text,
               text_count(usage->major_faults).text);
    print_fact(info, "", "%s voluntary and %s forced context switches",
               text_count(usage->voluntary_switches).text, text_count(usage->forced_switches).text);
    print_fact(info, "", "peak memory %s, resident in the largest process",
               text_bytes(usage->peak_bytes).text);
}

static void print_ending(const struct info *info)
{
    g_autofree char *text = endings_describe(info->profile);
    if (profile_endings(info->profile).worst.kind != ENDING_UNKNOWN)
        print_fact(info, "End", "%c%s", g_ascii_tolower(text[0]), text + 1);
}

static void print_zones(const struct info *info)
{
    uint64_t timings = info->summary.zone_timings;
    if (timings)
        print_fact(info, "Zones", "%s timings ('sprof zones' shows them)",
                   text_count(timings).text);
}

static bool is_unsampled_in_part(const struct profile_process *process)
{
    return process->unsampled || process->sandboxed || process->obstacle;
}

static bool has_unsampled_part(const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, process); i++)
        if (is_unsampled_in_part(PROFILE_AT(profile, process, i)))
            return true;
    return false;
}

static void print_losses(const struct info *info)
{
    const struct profile_summary *summary = &info->summary;
    const char *label = "Lost";
    for (int cause = 0; cause < LOSS_CAUSES; cause++) {
        if (!summary->losses[cause])
            continue;
        print_fact(info, label, "%s %s", text_count(summary->losses[cause]).text, loss_text(cause));
        label = "";
    }
    if (summary->unsampled_programs)
        print_fact(info, label, "all of %s program%s; see below",
                   text_count(summary->unsampled_programs).text,
                   text_plural(summary->unsampled_programs));
    else if (*label && has_unsampled_part(info->profile))
        print_fact(info, label, "the end of a program; see below");
    else if (*label)
        print_fact(info, label, "nothing");
    if (summary->full)
        print_fact(info, "Full", "%s; later samples have neither time nor thread",
                   summary->full == FULL_DISK
                       ? "the disk filled up"
                       : "the recording reached its size limit (--max-size)");
    if (summary->cut_short)
        print_fact(info, "Cut short", "a file had lost its end; this is what was whole in it");
    if (summary->live)
        print_fact(info, "Live", "the recording was still going on when it was read");
}

static void print_walks(const struct info *info)
{
    const char *label = "Stacks";
    for (int end = 0; end < WALK_ENDS; end++) {
        uint64_t samples = info->summary.walk_ends[end];
        if (!samples)
            continue;
        print_fact(info, label, "%s (%s%%) %s", text_count(samples).text,
                   text_decimal(percent(samples, info->summary.samples), 2).text,
                   walk_end_text(end));
        label = "";
    }
}

static void print_unsampled_programs(const struct info *info)
{
    if (!has_unsampled_part(info->profile))
        return;
    print_title(info, "Programs that ran unsampled");
    for (uint32_t i = 0; i < PROFILE_COUNT(info->profile, process); i++) {
        const struct profile_process *process = PROFILE_AT(info->profile, process, i);
        if (!is_unsampled_in_part(process))
            continue;
        g_autofree char *pid = process->pid ? g_strdup_printf(" (pid %d)", process->pid) : NULL;
        print_fact(info, "", "%s%s %s", or_unknown(process->command), pid ?: "",
                   process->sandboxed ? "installed a seccomp filter that ended the sampling"
                                      : obstacle_text(process->obstacle));
    }
}

static void print_sheet(const struct info *info, const char *title, struct sheet sheet)
{
    sheet.source = info;
    print_title(info, title);
    sheet_print(&sheet, &info->style, info->out);
}

static void fill_run(const void *source, size_t row, union cell cells[SHEET_MAX_CELLS])
{
    const struct info *info = source;
    const struct profile_run *run = PROFILE_AT(info->profile, run, row);
    cells[0].whole = MAX(run->rank, 0);
    cells[1].whole = info->run_samples[row];
    cells[2].whole = run->wall_ns;
    cells[3].whole = run->cpu_ns;
    cells[4].whole = run->rate_hz;
    cells[5].name = or_unknown(run->host);
    cells[6].name = or_unknown(run->command);
}

static void print_runs(const struct info *info)
{
    static const struct sheet_column columns[] = {
        {"rank", CELL_ID, 0},      {"samples", CELL_COUNT, 1}, {"wall", CELL_DURATION, 2},
        {"CPU", CELL_DURATION, 3}, {"Hz", CELL_ID, 4},         {"host", CELL_NAME, 5},
        {"command", CELL_NAME, 6}};
    uint32_t count = PROFILE_COUNT(info->profile, run);
    bool unranked = false;
    for (uint32_t i = 0; i < count; i++)
        unranked |= PROFILE_AT(info->profile, run, i)->rank < 0;
    if (count > 1)
        print_sheet(info, "Runs",
                    (struct sheet){columns + unranked, G_N_ELEMENTS(columns) - unranked, count,
                                   .fill_row = fill_run});
}

static void fill_process(const void *source, size_t row, union cell cells[SHEET_MAX_CELLS])
{
    const struct info *info = source;
    const struct profile_process *process = PROFILE_AT(info->profile, process, row);
    cells[0].whole = info->process_samples[row];
    cells[1].whole = process->pid;
    cells[2].whole = process->parent_pid;
    cells[3].name = process->name;
    cells[4].name = or_unknown(process->command);
}

static void print_processes(const struct info *info)
{
    static const struct sheet_column columns[] = {
        {"samples", CELL_COUNT, 0}, {"pid", CELL_ID, 1},       {"parent", CELL_ID, 2},
        {"name", CELL_NAME, 3},     {"command", CELL_NAME, 4},
    };
    print_sheet(info, "Processes",
                (struct sheet){columns, G_N_ELEMENTS(columns),
                               PROFILE_COUNT(info->profile, process), .fill_row = fill_process});
}

static void fill_thread(const void *source, size_t row, union cell cells[SHEET_MAX_CELLS])
{
    const struct info *info = source;
    const struct profile_thread *thread = PROFILE_AT(info->profile, thread, row);
    cells[0].whole = info->thread_samples[row];
    cells[1].whole = thread->cpu_ns;
    cells[2].whole = thread->end_ns - thread->start_ns;
    cells[3].whole = PROFILE_AT(info->profile, process, thread->process)->pid;
    cells[4].whole = thread->tid;
    cells[5].name = (thread->tid ? profile_timer_of_thread(info->profile, row) : NULL) ?: "none";
    cells[6].name = thread->name;
}

static void print_threads(const struct info *info)
{
    static const struct sheet_column columns[] = {
        {"samples", CELL_COUNT, 0}, {"CPU", CELL_DURATION, 1}, {"lived", CELL_DURATION, 2},
        {"pid", CELL_ID, 3},        {"tid", CELL_ID, 4},       {"timer", CELL_NAME, 5},
        {"name", CELL_NAME, 6}};
    print_sheet(info, "Threads",
                (struct sheet){columns, G_N_ELEMENTS(columns), PROFILE_COUNT(info->profile, thread),
                               .fill_row = fill_thread});
}

static const char *symbols_of(const struct profile_module *module)
{
    static const char *const texts[] = {
        [SYMBOLS_PENDING] = "not read, since no stack passes through it",
        [SYMBOLS_NONE] = "none: no DWARF and no symbol table",
        [SYMBOLS_MISSING_FILE] = "none: the file is missing",
        [SYMBOLS_CHANGED_FILE] = "none: the file has changed since the recording",
        [SYMBOLS_TABLE] = "symbol table only, so no source lines",
        [SYMBOLS_DWARF] = "DWARF",
        [SYMBOLS_PERF_MAP] = "perf map",
        [SYMBOLS_GO_TABLE] = "Go's function table",
    };
    return texts[module->symbols];
}

static void print_module(const struct info *info, uint32_t index, struct ownership owner)
{
    const struct profile_module *module = PROFILE_AT(info->profile, module, index);
    g_autofree char *samples = g_strdup_printf("%9s", text_count(info->module_samples[index]).text);
    if (module->kind == MODULE_ANONYMOUS)
        print_fact(info, samples, "code outside any file, in process %d", module->pid);
    else
        print_fact(info, samples, "%s", module->path);
    print_fact(info, "", "  %s", ownership_describe(owner));
    print_fact(info, "", "  debug info: %s%s%s", symbols_of(module),
               module->debug_path ? ", from " : "", module->debug_path ? module->debug_path : "");
    if (module->note)
        print_fact(info, "", "  note: %s", module->note);
    if (module->build_id)
        print_fact(info, "", "  build id: %s", module->build_id);
}

static int compare_by_samples(const void *left, const void *right, void *samples)
{
    uint64_t a = ((const uint64_t *)samples)[*(const uint32_t *)left];
    uint64_t b = ((const uint64_t *)samples)[*(const uint32_t *)right];
    return DESCENDING(a, b);
}

static void print_modules(const struct info *info)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < PROFILE_COUNT(info->profile, module); i++)
        if (PROFILE_AT(info->profile, module, i)->kind != MODULE_GAP)
            g_array_append_val(order, i);
    g_array_sort_with_data(order, compare_by_samples, info->module_samples);
    print_title(info, "Modules, by the samples in their own code");
    g_autofree struct ownership *owners = ownership_of_modules(info->options, info->profile);
    for (uint32_t i = 0; i < order->len; i++) {
        uint32_t module = g_array_index(order, uint32_t, i);
        print_module(info, module, owners[module]);
    }
}

static void count_samples(const struct info *info)
{
    const struct profile *profile = info->profile;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        if (trace->measure != info->summary.measure)
            continue;
        uint32_t location = PROFILE_AT(profile, node, trace->node)->location;
        info->module_samples[PROFILE_AT(profile, location, location)->module] += trace->samples;
        info->thread_samples[trace->thread] += trace->samples;
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        info->process_samples[PROFILE_AT(profile, thread, i)->process] += info->thread_samples[i];
        info->run_samples[profile_run_of_thread(profile, i)] += info->thread_samples[i];
    }
}

static int info_main(const struct invocation *invocation)
{
    g_autoptr(Profile) profile =
        load_for_view(invocation->operands, invocation->operand_count, 0, invocation->view);
    if (!profile)
        return STATUS_FAILED;
    g_autofree uint64_t *threads = g_new0(uint64_t, PROFILE_COUNT(profile, thread));
    g_autofree uint64_t *processes = g_new0(uint64_t, PROFILE_COUNT(profile, process));
    g_autofree uint64_t *runs = g_new0(uint64_t, PROFILE_COUNT(profile, run));
    g_autofree uint64_t *modules = g_new0(uint64_t, PROFILE_COUNT(profile, module));
    struct info info = {.profile = profile,
                        .options = invocation->view,
                        .summary = profile_summarize_measure(
                            profile, view_options_measure(invocation->view, profile)),
                        .style = text_style_of(stdout),
                        .out = paged_stdout(),
                        .thread_samples = threads,
                        .process_samples = processes,
                        .run_samples = runs,
                        .module_samples = modules};
    count_samples(&info);

    print_origin(&info);
    print_measures(&info);
    if (info.summary.measure == MEASURE_TIME)
        print_sampling(&info);
    print_zones(&info);
    print_walks(&info);
    print_usage(&info);
    print_ending(&info);
    print_losses(&info);
    print_unsampled_programs(&info);
    print_modules(&info);
    print_runs(&info);
    print_processes(&info);
    print_threads(&info);
    return STATUS_OK;
}

const struct command info_command = {
    .name = "info",
    .summary = "Show what was recorded, and how well",
    .synopsis = "[FILE...]",
    .description =
        "Shows the command, the clock, the rate that was asked for and the one achieved, the CPU "
        "time left unsampled, what was lost and why, and where the walks up the stacks ended.\n"
        "Then come the modules, each with the samples in its own code, its debug info and the rule "
        "that made it the user's or a library's; the runs, if there are several; the processes; "
        "and the threads.",
    .operands = OPERANDS_PROFILES,
    .view_groups = VIEW_OPTION_WHOSE | VIEW_OPTION_MEASURE,
    .examples =
        (const struct command_example[]){
            {"sprof info", "See how far to trust sprof.data"},
            {"sprof info --mine-path '/opt/ours/*'", "See which modules a rule would move"},
            {0},
        },
    .main = info_main,
};
