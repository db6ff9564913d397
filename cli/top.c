#include "cli/common/messages.h"
#include "cli/common/terminal.h"
#include "cli/live/attach.h"
#include "cli/live/hot_table.h"
#include "cli/live/screen.h"
#include "cli/live/symbol_memory.h"
#include "profile/summary.h"
#include "view/idle.h"

#define KEYS "q quit   a all frames or mine   f functions or lines   space hold"

enum {
    LINES_AROUND_TABLE = 7,
    ROWS_IN_A_PIPE = 20,
    REST_FOR_WORK = 9, /* so that we take at most a tenth of a core from the service's machine */
};

static uint64_t interval_ns = NS_PER_SECOND, window_ns = 3 * NS_PER_SECOND;
static unsigned count;

struct top {
    attachment attachment;
    struct view_options view;
    struct profile *memory, *snapshot;
    gint64 next_us;
    unsigned refreshes;
    bool held;
};

static bool refresh(struct top *top, GError **error)
{
    gint64 start_us = g_get_monotonic_time();
    /* A full recording keeps counting but has no times, so all of it is shown. */
    uint64_t last_ns = top->attachment.header->full ? 0 : window_ns;
    g_clear_pointer(&top->snapshot, profile_destroy);
    top->snapshot = attachment_load(&top->attachment, last_ns, false, error);
    if (!top->snapshot || !view_options_fit(&top->view, top->snapshot, error))
        return false;
    symbolize_remembering(top->snapshot, top->memory);
    gint64 end_us = g_get_monotonic_time();
    gint64 rest_us = top->refreshes++ ? (end_us - start_us) * REST_FOR_WORK : 0;
    top->next_us = MAX(start_us + (gint64)(interval_ns / 1000), end_us + rest_us);
    return true;
}

static void append_line(GString *out, const char *text, enum ink ink,
                        const struct text_style *style)
{
    g_autofree char *safe = text_safe(text, style->utf8);
    g_string_append(out, text_ink(style, ink));
    text_append_cut(out, safe, style->width ?: G_MAXINT, style);
    g_string_append_printf(out, "%s\n", text_ink(style, INK_PLAIN));
}

/* The heap has no window: it is kept as totals. */
static char *heap_status_line(const struct top *top, const struct view *view)
{
    const char *state = top->held ? "held" : attachment_idleness(&top->attachment);
    const char *phrase =
        view->measure == MEASURE_LEAKED ? "live" : measure_phrase(view->measure, SAMPLING_CPU);
    return g_strdup_printf("%s %s %s%s%s", text_amount(view_unit(view), view->total.weight).text,
                           phrase, view->measure == MEASURE_LEAKED ? "now" : "so far",
                           state ? "; " : "", state ?: "");
}

static char *status_line(const struct top *top, const struct view *view)
{
    struct profile_summary summary = profile_summarize_measure(top->snapshot, view->measure);
    uint64_t span_ns = PROFILE_AT(top->snapshot, run, 0)->duration_ns;
    const char *state = top->held ? "held" : attachment_idleness(&top->attachment);
    double cores = span_ns ? (double)summary.state_ns[STATE_RUNNING] / span_ns : 0;
    g_autofree char *amount = view->measure == MEASURE_TIME
                                  ? g_strdup_printf("%s cores busy", text_decimal(cores, 2).text)
                                  : g_strdup_printf("%s %s", text_count(summary.weight).text,
                                                    measure_phrase(view->measure, SAMPLING_CPU));
    return g_strdup_printf("%s %s: %s samples on %u thread%s, %s%s%s",
                           summary.full ? "The recording is full, so all" : "Last",
                           text_duration(span_ns).text, text_count(summary.samples).text,
                           summary.sampled_threads, text_plural(summary.sampled_threads), amount,
                           state ? "; " : "", state ?: "");
}

/* Returns a line that says how much that was, or "". */
static char *set_idle_aside(struct view *shown)
{
    uint64_t before = shown->total.weight;
    g_autoptr(GArray) pools = view_set_idle_aside(shown);
    return pools->len ? g_strdup_printf("Idle threads are left out: %s (--idle counts them).",
                                        text_duration(before - shown->total.weight).text)
                      : g_strdup("");
}

static GString *render(const struct top *top, unsigned rows)
{
    struct text_style style = text_style_of(stdout);
    style.width = top->view.width ?: style.width;
    GString *out = g_string_new(NULL);
    g_autofree char *title = g_strdup_printf("%d  %s", top->attachment.pid,
                                             PROFILE_AT(top->snapshot, run, 0)->command ?: "");
    g_autoptr(view) shown = view_create(top->snapshot, &top->view);
    g_autofree char *status =
        measure_is_heap(shown->measure) ? heap_status_line(top, shown) : status_line(top, shown);
    append_line(out, title, INK_BOLD, &style);
    append_line(out, status, INK_PLAIN, &style);
    g_autofree char *idle = set_idle_aside(shown);
    append_line(out, idle, INK_DIM, &style);
    if (shown->total.samples)
        hot_table_append(out, shown, &style, rows);
    else if (shown->recorded.samples)
        append_line(out, "The view options select none of the samples.", INK_PLAIN, &style);
    else if (shown->measure == MEASURE_TIME && !attachment_idleness(&top->attachment))
        append_line(out,
                    top->attachment.engine
                        ? "The program is idle; as root, --measure wall shows where it waits."
                        : "The program is idle; recording with --clock wall shows where it waits.",
                    INK_PLAIN, &style);
    return out;
}

static void draw(const struct top *top)
{
    struct text_style style = text_style_of(stdout);
    int rows = (int)terminal_of(stdout).height - LINES_AROUND_TABLE;
    g_autoptr(GString) text = render(top, MAX(rows, 1));
    g_string_append_c(text, '\n');
    append_line(text, KEYS, INK_DIM, &style);
    screen_show(text->str);
}

static void obey(struct top *top, int key)
{
    if (key == 'a')
        top->view.frames = top->view.frames == FRAMES_ALL ? FRAMES_MINE : FRAMES_ALL;
    else if (key == 'f')
        top->view.granularity =
            top->view.granularity == GRANULARITY_LINE ? GRANULARITY_FUNCTION : GRANULARITY_LINE;
    else if (key == ' ')
        top->held = !top->held;
}

static bool goes_on(const struct top *top)
{
    return top->refreshes != count && attachment_is_live(&top->attachment);
}

static void show_on_screen(struct top *top, GError **error)
{
    screen_open();
    for (int key = KEY_NONE; key != KEY_QUIT; obey(top, key)) {
        bool is_due = !top->held && g_get_monotonic_time() >= top->next_us;
        if (is_due && !(goes_on(top) && refresh(top, error)))
            break;
        draw(top);
        key = screen_wait(top->held ? G_MAXINT64 : top->next_us - g_get_monotonic_time());
    }
    screen_close();
}

static void print_one_after_another(struct top *top, GError **error)
{
    do {
        g_autoptr(GString) text = render(top, ROWS_IN_A_PIPE);
        printf("%s%s", top->refreshes > 1 ? "\n" : "", text->str);
        if (fflush(stdout) != 0 || top->refreshes == count)
            return;
        g_usleep(MAX(top->next_us - g_get_monotonic_time(), 0));
    } while (goes_on(top) && refresh(top, error));
}

/* A recording that has only just begun has nothing to show yet. */
static void let_samples_gather(const struct recording_header *recording)
{
    gint64 since_ns = recording->totals[recording->generation & 1].start_ns;
    gint64 wait_ns = MIN(interval_ns, NS_PER_SECOND);
    g_usleep(CLAMP(since_ns + wait_ns - g_get_monotonic_time() * 1000, 0, wait_ns) / 1000);
}

/* A process without a recording is sampled on whatever --measure names. */
static struct perf_request request_for(const char *measure_text)
{
    struct perf_request request = outside_request(&(struct settings){0}, NO_EVENT);
    enum measure measure;
    if (measure_text && measure_find(measure_text, &measure) && measure_is_event(measure))
        request.measure = measure;
    if (g_strcmp0(measure_text, measure_name(MEASURE_TIME, SAMPLING_WALL)) == 0)
        request.clock = SAMPLING_WALL;
    return request;
}

static int top_main(const struct invocation *invocation)
{
    if (invocation->operand_count != 1)
        return wrong_call(&top_command, "give one process id, as in 'sprof top 4242'");
    if (view_options_need_timeline(invocation->view))
        return wrong_call(&top_command, "top shows the present; use 'sprof ctl PID peek --time'");
    g_autoptr(Profile) memory = profile_create();
    struct top top = {.view = *invocation->view, .memory = memory};
    const struct perf_request request = request_for(top.view.measure);
    int status = attach(&top.attachment, &top_command, invocation->operands[0], &request);
    if (status != STATUS_OK)
        return status;

    bool is_live_view = terminal_of(stdout).can_redraw && count != 1;
    if (!is_live_view) {
        count = count ?: 1;
        let_samples_gather(top.attachment.header);
    }
    g_autoptr(GError) error = NULL;
    progress_begin("Reading symbols");
    bool has_snapshot = refresh(&top, &error);
    progress_end();
    if (has_snapshot)
        (is_live_view ? show_on_screen : print_one_after_another)(&top, &error);
    if (!attachment_is_live(&top.attachment))
        note("the recording has ended");
    g_clear_pointer(&top.snapshot, profile_destroy);
    detach(&top.attachment);
    return error ? fail_with(error) : STATUS_OK;
}

const struct command top_command = {
    .name = "top",
    .summary = "Watch the hottest lines of a running program",
    .synopsis = "PID",
    .description =
        "Shows, live, the lines that took most time in the last moments, in a process and the rest "
        "of its tree. It reads the process's recording if it has one, and else samples it as "
        "'sprof attach' does, on --measure. A line's own time includes the library code that it "
        "calls.\n"
        "Keys: q quits, a shows all frames or only yours, f shows functions or lines, and space "
        "holds the view. Into a pipe or a file it prints one table, or as many as --count says.",
    .operands = OPERANDS_PROCESS,
    .options =
        (const struct command_option[]){
            {"interval", 0, OPTION_DURATION, &interval_ns, "TIME", "How often to refresh (1s)"},
            {"window", 0, OPTION_DURATION, &window_ns, "TIME", "How far to look back (3s)"},
            {"count", 'n', OPTION_COUNT, &count, "N", "Stop after N tables"},
            {0},
        },
    .view_groups = VIEW_OPTION_WHOSE | VIEW_OPTION_NAMES | VIEW_OPTION_WIDTH | VIEW_OPTION_SOURCE |
                   VIEW_OPTION_STACKS | VIEW_OPTION_SELECT | VIEW_OPTION_MERGE |
                   VIEW_OPTION_MEASURE | VIEW_OPTION_IDLE,
    .examples =
        (const struct command_example[]){
            {"sprof run -q ./service & sprof top $!", "Start a service and watch it"},
            {"sprof top --thread worker --window 30s 4242", "Watch some threads, more steadily"},
            {0},
        },
    .main = top_main,
};
