#include "report/locks.h"

#include "report/print.h"
#include "report/row_table.h"
#include "view/locks.h"

#include <inttypes.h>

enum { MOST_LOCKS = 5, NOTABLE_PERCENT = 2 };

static void print_lines(const struct view *view, GArray *traces, const char *title, uint32_t most,
                        struct sources *sources, const struct text_style *style, FILE *out)
{
    struct view part = view_with_traces(view, traces);
    g_autoptr(GArray) rows = hottest_rows(&part);
    if (rows->len == 0)
        return;
    sentence_print(title, INK_PLAIN, style, out);
    hottest_print_rows(&part, g_array_set_size(rows, MIN(rows->len, most)), sources, style, out);
}

static void print_lock(const struct contention *contention, const struct contended_lock *lock,
                       struct sources *sources, const struct text_style *style, FILE *out)
{
    const struct view *view = contention->waiting;
    const char *kind = lock->is_rwlock ? "Rwlock" : "Mutex";
    g_autofree char *others =
        lock->count > 1 ? g_strdup_printf(" and %s like it", text_count(lock->count - 1).text)
                        : NULL;
    g_autofree char *title =
        g_strdup_printf("%s 0x%" PRIx64 " in process %d%s: %s thread%s waited %s (%s%%)", kind,
                        lock->address, PROFILE_AT(view->profile, process, lock->process)->pid,
                        others ?: "", text_count(lock->threads).text, text_plural(lock->threads),
                        text_duration(lock->waited.weight).text,
                        text_decimal(view_percent(view, lock->waited), 1).text);
    fputc('\n', out);
    sentence_print(title, INK_BOLD, style, out);
    print_lines(view, lock->waiters, "They waited at", UINT32_MAX, sources, style, out);
    print_lines(contention->holding, lock->holders, "while the holder was at", UINT32_MAX, sources,
                style, out);
    if (lock->holders->len == 0)
        sentence_print("No sample fell while it was held: its holds are brief (try a higher -F), "
                       "or its holder is another process.",
                       INK_DIM, style, out);
}

static const char *why_no_locks(const struct view *view)
{
    if (!view_is_wall(view))
        return "Only wall time shows waits for locks: record with --clock wall.";
    for (uint32_t i = 0; i < PROFILE_COUNT(view->profile, run); i++)
        if (PROFILE_AT(view->profile, run, i)->timer == TIMER_PERF)
            return "The perf engine cannot see who holds a lock. The report marks the waits with "
                   "[lock]; for the holders, start the program with 'sprof run --clock wall'.";
    return "No thread was seen to wait for a pthread mutex or rwlock.";
}

bool locks_print(const struct view *view, const struct text_style *style, FILE *out, FILE *notes)
{
    g_autoptr(contention) contention = contention_create(view);
    if (contention->locks->len == 0) {
        fflush(out);
        sentence_print(why_no_locks(view), INK_PLAIN, style, notes);
        return false;
    }
    g_autoptr(Sources) sources = view_options_sources(view->options, view->profile);
    struct amount rest = contention->waited;
    uint32_t shown = 0;
    for (; shown < contention->locks->len; shown++) {
        const struct contended_lock *lock =
            &g_array_index(contention->locks, struct contended_lock, shown);
        if (view->options->has_floor ? view_is_below_floor(view, lock->waited, contention->waited)
                                     : shown == MOST_LOCKS)
            break;
        print_lock(contention, lock, sources, style, out);
        amount_subtract(&rest, lock->waited);
    }
    if (shown < contention->locks->len)
        fprintf(out, "\n%s %s more (%s); --min-percent 0 shows all\n",
                text_glyph(style, "…", "..."), text_count(contention->locks->len - shown).text,
                text_duration(rest.weight).text);
    return true;
}

void locks_print_worst_holder(const struct view *view, const struct text_style *style, FILE *out)
{
    g_autoptr(contention) contention = contention_create(view);
    g_autoptr(GArray) holders = g_array_new(false, false, sizeof(struct view_trace));
    for (uint32_t i = 0; i < contention->locks->len; i++) {
        const GArray *of_lock = g_array_index(contention->locks, struct contended_lock, i).holders;
        g_array_append_vals(holders, of_lock->data, of_lock->len);
    }
    struct amount blamed = view_with_traces(contention->holding, holders).total;
    if (view_percent(view, blamed) < NOTABLE_PERCENT)
        return;
    g_autoptr(Sources) sources = view_options_sources(view->options, view->profile);
    g_autofree char *title = g_strdup_printf(
        "Worst lock holder, by its share of the %s that others waited (--locks has more)",
        text_duration(blamed.weight).text);
    fputc('\n', out);
    print_lines(contention->holding, holders, title, 1, sources, style, out);
}
