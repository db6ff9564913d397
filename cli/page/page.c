#include "cli/page/page.h"

#include "cli/common/destination.h"
#include "cli/common/messages.h"
#include "cli/export/labels.h"
#include "cli/page/browser.h"
#include "cli/page/data.h"
#include "cli/page/document.h"
#include "report/heading.h"

#include <stdlib.h>

/* Chromium holds no string of more than 512 MiB. */
enum { MOST_DATA_MB = 400 };

/* What a page is of: one of the two is NULL. */
struct subject {
    struct view *view;
    const struct comparison *comparison;
};

static char *title_of(struct subject subject)
{
    if (subject.view)
        return heading_title(subject.view->profile);
    g_autofree char *before = heading_title(subject.comparison->sides[BEFORE].view->profile);
    g_autofree char *after = heading_title(subject.comparison->sides[AFTER].view->profile);
    return g_str_equal(before, after) ? g_strdup(after) : g_strconcat(before, " → ", after, NULL);
}

static void write_data(FILE *out, struct subject subject, const char *title,
                       const struct view_options *given)
{
    g_auto(json_stream) json = json_stream_start(out);
    json_open_object(&json, NULL);
    json_put_text(&json, "title", title);
    if (subject.view)
        page_data_of_profile(&json, subject.view, given);
    else
        page_data_of_comparison(&json, subject.comparison, given);
}

static bool write_page(FILE *out, struct subject subject, const struct view_options *given)
{
    g_autofree char *raw_title = title_of(subject);
    g_autofree char *title = label_text(raw_title);
    g_autofree char *data = NULL;
    size_t size;
    FILE *memory = open_memstream(&data, &size);
    if (!memory)
        return false;
    write_data(memory, subject, title, given);
    bool whole = !ferror(memory);
    whole &= fclose(memory) == 0 && size <= (size_t)MOST_DATA_MB << 20;
    if (whole)
        document_write(out, title, data);
    return whole;
}

static int show(struct subject subject, const struct view_options *given, const char *path,
                bool open)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Destination) destination = destination_open(path, &error);
    if (!destination)
        return fail_with(error);
    bool is_file = destination->draft != NULL;
    if (is_file)
        progress_begin("Writing the page");
    bool written = write_page(destination->stream, subject, given);
    progress_end();
    if (!written)
        return fail("the page would not fit in memory, or in the %d MB that a browser can open; "
                    "select less, as with --time or --thread",
                    MOST_DATA_MB);
    if (!destination_commit(destination, &error))
        return fail_with(error);
    if (is_file && open && browser_open(path))
        note("wrote %s, and asked your browser to open it", path);
    else if (is_file)
        note("wrote %s; open it in a browser, here or on another machine", path);
    return STATUS_OK;
}

int page_show_profile(const struct profile *profile, const struct view_options *options,
                      const char *path, bool open)
{
    struct view_options for_page = page_view_options(options);
    for_page.keep_idle = false; /* the page is told which they are, and has a switch */
    g_autoptr(view) first = view_create(profile, &for_page);
    bool has_only_zones = first->recorded.samples == 0 && PROFILE_COUNT(profile, zone_total) > 0;
    if (first->total.samples == 0 && !has_only_zones) {
        g_autofree char *reason = view_why_empty(first);
        return fail("%s", reason);
    }
    return show((struct subject){.view = first}, options, path, open);
}

int page_show_comparison(const struct profile *before, const struct profile *after,
                         const struct view_options *options, const char *path, bool open)
{
    struct view_options for_page = page_view_options(options);
    g_autoptr(Comparison) first = comparison_create(before, after, &for_page);
    return show((struct subject){.comparison = first}, options, path, open);
}
