/* sprof info: what was recorded, how, and how well. */
#include "cli/loading.h"
#include "cli/messages.h"
#include "cli/terminal.h"
#include "format/settings.h"
#include "profile/summary.h"
#include "report/table.h"
#include "report/whose.h"

struct info {
    const struct profile *profile;
    const struct view_options *options;
    struct profile_summary summary;
    struct text_style style;
    FILE *out;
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

static void print_section(const struct info *info, const char *title, const struct table *table)
{
    fprintf(info->out, "\n%s%s%s\n", text_ink(&info->style, INK_BOLD), title,
            text_ink(&info->style, INK_PLAIN));
    table_print(table, info->out);
}

static const char *or_unknown(const char *text)
{
    return text && *text ? text : "(unknown)";
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * part / whole : 0;
}

static struct figure start_of(const struct profile_run *run)
{
    struct figure figure = {""};
    struct tm local;
    time_t seconds = run->start_unix_ns / NS_PER_SECOND;
    if (localtime_r(&seconds, &local))
        strftime(figure.text, sizeof figure.text, "%Y-%m-%d %H:%M:%S %z", &local);
    return figure;
}

static void print_origin(const struct info *info)
{
    const struct profile_run *run = PROFILE_AT(info->profile, run, 0);
    uint32_t runs = PROFILE_COUNT(info->profile, run);
    print_fact(info, "Command", "%s%s", or_unknown(run->command),
               runs > 1 ? " (the first run; all are listed below)" : "");
    print_fact(info, "Folder", "%s", or_unknown(run->directory));
    if (runs > 1)
        return;
    print_fact(info, "Host", "%s", or_unknown(run->host));
    if (run->rank >= 0)
        print_fact(info, "Rank", "%d", run->rank);
    print_fact(info, "Started", "%s", start_of(run).text);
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
               text_duration(summary->weight_ns).text);
    if (wall)
        print_fact(info, "States", "%s running, %s on locks, %s asleep, %s in I/O",
                   text_duration(summary->state_ns[STATE_RUNNING]).text,
                   text_duration(summary->state_ns[STATE_LOCK]).text,
                   text_duration(summary->state_ns[STATE_SLEEP]).text,
                   text_duration(summary->state_ns[STATE_IO]).text);
    print_fact(info, "Wall time", "%s", text_duration(summary->wall_ns).text);
    print_fact(info, "CPU time", "%s, of which %s (%s%%) is unsampled",
               text_duration(summary->cpu_ns).text, text_duration(summary->unsampled_ns).text,
               text_decimal(percent(summary->unsampled_ns, summary->cpu_ns), 1).text);
}

static void print_zones(const struct info *info)
{
    uint64_t timings = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(info->profile, zone_total); i++)
        timings += PROFILE_AT(info->profile, zone_total, i)->count;
    if (timings)
        print_fact(info, "Zones", "%s timings ('sprof zones' shows them)",
                   text_count(timings).text);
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
    if (*label)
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
    g_autoptr(Table) table = table_create(&info->style, ">samples|>%|where the walk ended");
    for (int end = 0; end < WALK_ENDS; end++) {
        uint64_t samples = info->summary.walk_ends[end];
        if (!samples && end != WALK_COMPLETE)
            continue;
        table_add(table, "%s", text_count(samples).text);
        table_add(table, "%s", text_decimal(percent(samples, info->summary.samples), 2).text);
        table_add(table, "%s", walk_end_text(end));
    }
    print_section(info, "Stacks", table);
}

/* Samples by thread, by process and by run. */
struct tallies {
    uint64_t *threads, *processes, *runs;
};

static void tally(const struct profile *profile, struct tallies tallies)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++)
        tallies.threads[PROFILE_AT(profile, trace, i)->thread] +=
            PROFILE_AT(profile, trace, i)->samples;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        tallies.processes[PROFILE_AT(profile, thread, i)->process] += tallies.threads[i];
        tallies.runs[profile_run_of_thread(profile, i)] += tallies.threads[i];
    }
}

static void print_runs(const struct info *info, const uint64_t *samples)
{
    g_autoptr(Table) table =
        table_create(&info->style, ">samples|>wall|>CPU|>Hz|>rank|host|started|command");
    for (uint32_t i = 0; i < PROFILE_COUNT(info->profile, run); i++) {
        const struct profile_run *run = PROFILE_AT(info->profile, run, i);
        table_add(table, "%s", text_count(samples[i]).text);
        table_add(table, "%s", text_duration(run->wall_ns).text);
        table_add(table, "%s", text_duration(run->cpu_ns).text);
        table_add(table, "%u", run->rate_hz);
        table_add(table, run->rank < 0 ? "-" : "%d", run->rank);
        table_add(table, "%s", or_unknown(run->host));
        table_add(table, "%s", start_of(run).text);
        table_add(table, "%s", or_unknown(run->command));
    }
    print_section(info, "Runs", table);
}

static void print_processes(const struct info *info, const uint64_t *samples)
{
    g_autoptr(Table) table = table_create(&info->style, ">samples|>pid|>parent|name|command");
    for (uint32_t i = 0; i < PROFILE_COUNT(info->profile, process); i++) {
        const struct profile_process *process = PROFILE_AT(info->profile, process, i);
        table_add(table, "%s", process->unsampled ? "-" : text_count(samples[i]).text);
        table_add(table, "%d", process->pid);
        table_add(table, "%d", process->parent_pid);
        table_add(table, "%s", process->name);
        table_add(table, "%s%s", or_unknown(process->command),
                  process->unsampled
                      ? " (not sampled: static, setuid, 32-bit or without our environment)"
                      : "");
    }
    print_section(info, "Processes", table);
}

static const char *timer_of(const struct profile_thread *thread)
{
    if (!thread->tid)
        return "-";
    return thread->no_timer ? "none" : thread->precise ? "precise" : "tick";
}

static void print_threads(const struct info *info, const uint64_t *samples)
{
    g_autoptr(Table) table =
        table_create(&info->style, ">samples|>CPU|>lived|>pid|>tid|timer|name");
    for (uint32_t i = 0; i < PROFILE_COUNT(info->profile, thread); i++) {
        const struct profile_thread *thread = PROFILE_AT(info->profile, thread, i);
        table_add(table, "%s", text_count(samples[i]).text);
        table_add(table, "%s", text_duration(thread->cpu_ns).text);
        table_add(table, "%s", text_duration(thread->end_ns - thread->start_ns).text);
        table_add(table, "%d", PROFILE_AT(info->profile, process, thread->process)->pid);
        table_add(table, "%d", thread->tid);
        table_add(table, "%s", timer_of(thread));
        table_add(table, "%s", thread->name);
    }
    print_section(info, "Threads", table);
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
    };
    return texts[module->symbols];
}

G_GNUC_PRINTF(2, 3) static void add_detail(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_add(table, "%s", "");
    table_add(table, "  %s", text);
}

static void add_module(const struct info *info, struct table *table,
                       const struct profile_module *module, uint64_t samples)
{
    table_add(table, "%s", text_count(samples).text);
    if (module->kind == MODULE_ANONYMOUS)
        table_add(table, "code outside any file, in process %d", module->pid);
    else
        table_add(table, "%s", module->path);
    add_detail(table, "%s", whose_describe(whose_module(info->options, module)));
    add_detail(table, "debug info: %s%s%s", symbols_of(module), module->debug_path ? ", from " : "",
               module->debug_path ? module->debug_path : "");
    if (module->note)
        add_detail(table, "note: %s", module->note);
    if (module->build_id)
        add_detail(table, "build id: %s", module->build_id);
}

static int compare_by_samples(const void *left, const void *right, void *samples)
{
    uint64_t a = ((const uint64_t *)samples)[*(const uint32_t *)left];
    uint64_t b = ((const uint64_t *)samples)[*(const uint32_t *)right];
    return (a < b) - (a > b);
}

static void print_modules(const struct info *info)
{
    const struct profile *profile = info->profile;
    g_autofree uint64_t *samples = g_new0(uint64_t, PROFILE_COUNT(profile, module));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        uint32_t location = PROFILE_AT(profile, node, trace->node)->location;
        samples[PROFILE_AT(profile, location, location)->module] += trace->samples;
    }
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++)
        if (PROFILE_AT(profile, module, i)->kind != MODULE_GAP)
            g_array_append_val(order, i);
    g_array_sort_with_data(order, compare_by_samples, samples);

    g_autoptr(Table) table = table_create(&info->style, ">self|module");
    for (uint32_t i = 0; i < order->len; i++) {
        uint32_t module = g_array_index(order, uint32_t, i);
        add_module(info, table, PROFILE_AT(profile, module, module), samples[module]);
    }
    print_section(info, "Modules", table);
}

static int info_main(const struct invocation *invocation)
{
    g_autoptr(Profile) profile = load_profiles(invocation->operands, invocation->operand_count, 0);
    if (!profile)
        return STATUS_FAILED;
    struct terminal terminal = terminal_of(stdout);
    struct info info = {.profile = profile,
                        .options = invocation->view,
                        .summary = profile_summarize(profile),
                        .style = {.colour = terminal.colour, .utf8 = terminal.utf8},
                        .out = paged_stdout()};
    g_autofree uint64_t *threads = g_new0(uint64_t, PROFILE_COUNT(profile, thread));
    g_autofree uint64_t *processes = g_new0(uint64_t, PROFILE_COUNT(profile, process));
    g_autofree uint64_t *runs = g_new0(uint64_t, PROFILE_COUNT(profile, run));
    tally(profile, (struct tallies){threads, processes, runs});

    print_origin(&info);
    print_sampling(&info);
    print_zones(&info);
    print_losses(&info);
    print_walks(&info);
    print_modules(&info);
    if (PROFILE_COUNT(profile, run) > 1)
        print_runs(&info, runs);
    print_processes(&info, processes);
    print_threads(&info, threads);
    return STATUS_OK;
}

const struct command info_command = {
    .name = "info",
    .summary = "show what was recorded, and how well",
    .synopsis = "[FILE...]",
    .description =
        "Shows the command, the clock, the rate that was asked for and the one achieved, the CPU "
        "time left unsampled, what was lost and why, and where the walks up the stacks ended.\n"
        "Then come the modules, each with the samples in its own code, its debug info and the rule "
        "that made it the user's or a library's; the runs, if there are several; the processes; "
        "and "
        "the threads.",
    .operands = OPERANDS_PROFILES,
    .view_groups = VIEW_OPTION_WHOSE,
    .examples =
        (const struct command_example[]){
            {"sprof info", "See how far to trust sprof.data"},
            {"sprof info --mine-path '/opt/ours/*'", "See which modules a rule would move"},
            {0},
        },
    .main = info_main,
};
