#include "cli/page/locks.h"

#include "cli/page/column.h"
#include "cli/page/frames.h"
#include "report/rows.h"
#include "view/locks.h"

#include <inttypes.h>

enum { MOST_LOCKS = 50, REASON_WIDTH = 100 };

/* A holder may be outside the samples that the page has, so these lines stand by themselves. */
static void put_line(json_stream *json, const struct view *view, const struct row *row,
                     struct listings *listings)
{
    const struct view_frame *frame = VIEW_AT(view, frame, row->frame);
    g_autofree char *reason =
        attribution_describe(&row->attribution, REASON_WIDTH, &(struct text_style){.utf8 = true});
    json_open_object(json, NULL);
    json_put_integer(json, "weight", row->total.weight);
    json_put_integer(json, "identity", page_function_identity(view, frame->function));
    json_put_label(json, "name", frame->name);
    json_put_integer(json, "file", optional_index(listings_add(listings, view, frame, "")));
    json_put_integer(json, "line", frame->line);
    json_put_text(json, "reason", reason);
    json_close(json);
}

static void put_lines(json_stream *json, const char *key, const struct view *view, GArray *traces,
                      struct listings *listings)
{
    struct view part = view_with_traces(view, traces);
    g_autoptr(GArray) rows = hottest_rows(&part);
    json_open_array(json, key);
    for (guint i = 0; i < rows->len; i++)
        put_line(json, &part, ROW_AT(rows, i), listings);
    json_close(json);
}

void page_locks_put(json_stream *json, const struct view *view, struct listings *listings)
{
    g_autoptr(contention) contention = contention_create(view);
    json_open_array(json, "locks");
    for (guint i = 0; i < MIN(contention->locks->len, MOST_LOCKS); i++) {
        const struct contended_lock *lock =
            &g_array_index(contention->locks, struct contended_lock, i);
        g_autofree char *name =
            g_strdup_printf("%s 0x%" PRIx64 " in process %d", lock->is_rwlock ? "Rwlock" : "Mutex",
                            lock->address, PROFILE_AT(view->profile, process, lock->process)->pid);
        json_open_object(json, NULL);
        json_put_text(json, "name", name);
        json_put_integer(json, "count", lock->count);
        json_put_integer(json, "threads", lock->threads);
        json_put_integer(json, "waited", lock->waited.weight);
        put_lines(json, "waiters", contention->waiting, lock->waiters, listings);
        put_lines(json, "holders", contention->holding, lock->holders, listings);
        json_close(json);
    }
    json_close(json);
}
