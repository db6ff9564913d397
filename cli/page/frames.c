#include "cli/page/frames.h"

#include "cli/export/facts.h"
#include "cli/page/column.h"
#include "cli/page/verdicts.h"
#include "view/attribution.h"
#include "view/distinct_names.h"
#include "view/numbering.h"

/* One of the page's frames, or for a function the first of its frames. */
struct origin {
    unsigned side;
    uint32_t frame; /* in the side's view */
    uint32_t function;
    bool folded;
    bool runs_later; /* of a function: the later side has a frame in it */
};

struct page_frames {
    const struct page_view *view;
    uint32_t *numbers[SIDES], *folded_numbers[SIDES]; /* for each frame of a side's view */
    numbering function_numbers;
    GArray *frames, *functions; /* of struct origin */
};

struct page_frames *page_frames_create(const struct page_view *view)
{
    struct page_frames *frames = g_new0(struct page_frames, 1);
    frames->view = view;
    frames->frames = g_array_new(false, false, sizeof(struct origin));
    frames->functions = g_array_new(false, false, sizeof(struct origin));
    for (unsigned side = 0; side < view->side_count; side++) {
        frames->numbers[side] = index_array_new(VIEW_COUNT(view->sides[side], frame));
        frames->folded_numbers[side] = index_array_new(VIEW_COUNT(view->sides[side], frame));
    }
    return frames;
}

void page_frames_destroy(struct page_frames *frames)
{
    for (unsigned side = 0; side < SIDES; side++) {
        g_free(frames->numbers[side]);
        g_free(frames->folded_numbers[side]);
    }
    numbering_clear(&frames->function_numbers);
    g_array_unref(frames->frames);
    g_array_unref(frames->functions);
    g_free(frames);
}

static const struct view_frame *frame_of(const struct page_view *view, const struct origin *origin)
{
    return VIEW_AT(view->sides[origin->side], frame, origin->frame);
}

/* Equal for one function, on both sides. */
static uint32_t function_key(const struct page_view *view, const struct origin *origin)
{
    return view->comparison ? view->comparison->sides[origin->side].function_of_frame[origin->frame]
                            : frame_of(view, origin)->function;
}

static uint32_t add_frame(struct page_frames *frames, struct origin origin)
{
    uint32_t key = function_key(frames->view, &origin);
    origin.function = number_of(&frames->function_numbers, key_of_pair(key, origin.folded));
    if (origin.function == frames->functions->len)
        g_array_append_val(frames->functions, origin);
    struct origin *first = &g_array_index(frames->functions, struct origin, origin.function);
    first->runs_later |= origin.side == AFTER;
    uint32_t known = frames->folded_numbers[first->side][first->frame];
    if (origin.folded && known != NO_INDEX)
        return known;
    g_array_append_val(frames->frames, origin);
    return frames->frames->len - 1;
}

uint32_t page_frame(struct page_frames *frames, unsigned side, uint32_t frame)
{
    uint32_t *number = &frames->numbers[side][frame];
    if (*number == NO_INDEX)
        *number = add_frame(frames, (struct origin){.side = side, .frame = frame});
    return *number;
}

uint32_t page_folded_frame(struct page_frames *frames, unsigned side, uint32_t frame)
{
    uint32_t *number = &frames->folded_numbers[side][frame];
    if (*number == NO_INDEX)
        *number = add_frame(frames, (struct origin){.side = side, .frame = frame, .folded = true});
    return *number;
}

uint32_t page_function_of(const struct page_frames *frames, uint32_t frame)
{
    return g_array_index(frames->frames, struct origin, frame).function;
}

/* The user's overloads and instances get names that tell them apart; a library's would only grow
 * long. The table is by the side's frames, and NULL for a side that there is not. */
static GHashTable *longer_names(const struct page_frames *frames, unsigned side)
{
    if (side >= frames->view->side_count)
        return NULL;
    g_autoptr(GArray) users = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = 0; i < frames->functions->len; i++) {
        const struct origin *origin = &g_array_index(frames->functions, struct origin, i);
        if (origin->side == side && frame_of(frames->view, origin)->user && !origin->folded)
            g_array_append_val(users, origin->frame);
    }
    return distinct_names(frames->view->sides[side], users);
}

static void put_verdict(json_stream *json, const struct change *change)
{
    if (change->ns[BEFORE] + change->ns[AFTER] == 0)
        return;
    json_put_text(json, "verdict", page_verdict(change));
    json_put_integer(json, "noise", (int64_t)MIN(change->noise_ns, 1e18));
}

/* A hash of a function's first frame. It is the same in every view of a profile, since all come
 * upon their frames in one order, and on a page that is made again. */
static uint32_t identity_of(const struct view *view, const struct view_frame *first)
{
    const struct profile_module *module = view_module_of(view, first);
    const struct profile_frame *symbol = view_symbol_of(view, first);
    g_autofree char *identity =
        g_strdup_printf("%s %s %s %u", first->full_name, module && module->path ? module->path : "",
                        symbol && symbol->function_file ? symbol->function_file : "",
                        symbol ? symbol->function_line : 0);
    return g_str_hash(identity);
}

uint32_t page_function_identity(const struct view *view, uint32_t function)
{
    const struct view_frame *first = VIEW_AT(view, frame, 0);
    while (first->function != function)
        first++;
    return identity_of(view, first);
}

/* By function_key. The caller owns the table. */
static GHashTable *identities_of(const struct page_view *view)
{
    GHashTable *identities = g_hash_table_new(NULL, NULL);
    for (struct origin origin = {0}; origin.side < view->side_count; origin.side++) {
        const struct view *side = view->sides[origin.side];
        for (origin.frame = 0; origin.frame < VIEW_COUNT(side, frame); origin.frame++) {
            void *key = GUINT_TO_POINTER(function_key(view, &origin));
            if (!g_hash_table_contains(identities, key))
                g_hash_table_insert(identities, key,
                                    GUINT_TO_POINTER(identity_of(side, frame_of(view, &origin))));
        }
    }
    return identities;
}

static void put_survivor(json_stream *json, const struct page_view *view,
                         const struct origin *origin, struct listings *listings)
{
    struct survivor survivor = survivor_of(view->comparison, origin->frame);
    if (!survivor.file)
        return;
    json_open_object(json, "survivor");
    json_put_integer(json, "file", listings_add_survivor(listings, view->sides[AFTER], &survivor));
    json_put_integer(json, "line", survivor.line);
    json_close(json);
}

static void put_function(json_stream *json, const struct page_view *view,
                         const struct origin *origin, GHashTable *longer)
{
    const struct view_frame *frame = frame_of(view, origin);
    const struct profile_module *module = view_module_of(view->sides[origin->side], frame);
    const char *name = g_hash_table_lookup(longer, GUINT_TO_POINTER(origin->frame));
    const char *short_name = view_short_name(view->sides[origin->side], origin->frame);
    if (origin->folded) {
        name = attribution_name(view->sides[origin->side], origin->frame);
    } else if (view->comparison) {
        const struct compared_function *compared =
            COMPARED_AT(view->comparison, function, function_key(view, origin));
        name = name && g_str_equal(compared->name, frame->name) ? name : compared->name;
        put_verdict(json, &compared->own);
    }
    name = name ?: frame->name;
    json_put_label(json, "name", name);
    json_put_label(json, "fullName", frame->full_name);
    if (!g_str_equal(name, short_name))
        json_put_label(json, "shortName", short_name);
    json_put_label(json, "module", module ? module->path : NULL);
    json_put_bool(json, "user", frame->user && !origin->folded);
    json_put_bool(json, "folded", origin->folded);
    if (frame->kind != FRAME_CODE)
        json_put_bool(json, "isLabel", true);
    if (module && module->kind == MODULE_KERNEL)
        json_put_bool(json, "kernel", true);
    if (frame->has_namesake && first_line_of(view->sides[origin->side], frame))
        json_put_integer(json, "startLine", first_line_of(view->sides[origin->side], frame));
}

static void put_frame_columns(json_stream *json, const struct page_frames *frames,
                              struct listings *listings)
{
    static const char *const side_names[SIDES] = {"before", "after"};
    const struct page_view *view = frames->view;
    struct column functions = {0}, files = {0}, lines = {0}, inlined = {0}, tail_calls = {0};
    for (guint i = 0; i < frames->frames->len; i++) {
        const struct origin *origin = &g_array_index(frames->frames, struct origin, i);
        const struct view_frame *frame = frame_of(view, origin);
        const char *side = view->comparison ? side_names[origin->side] : "";
        uint32_t file = origin->folded
                            ? NO_INDEX
                            : listings_add(listings, view->sides[origin->side], frame, side);
        column_add(&functions, origin->function);
        column_add(&files, optional_index(file));
        column_add(&lines, file == NO_INDEX ? 0 : frame->line);
        column_add(&inlined, frame->inlined && !origin->folded);
        column_add(&tail_calls, frame->tail_call && !origin->folded);
    }
    json_open_object(json, "frames");
    column_put(json, "func", &functions);
    column_put(json, "file", &files);
    column_put(json, "line", &lines);
    column_put(json, "inlined", &inlined);
    column_put(json, "tailCall", &tail_calls);
    json_close(json);
}

void page_frames_put(json_stream *json, const struct page_frames *frames, struct listings *listings)
{
    const struct page_view *view = frames->view;
    g_autoptr(GHashTable) earlier_names = longer_names(frames, BEFORE);
    g_autoptr(GHashTable) later_names = longer_names(frames, AFTER);
    g_autoptr(GHashTable) identities = identities_of(view);
    json_open_array(json, "functions");
    for (guint i = 0; i < frames->functions->len; i++) {
        const struct origin *origin = &g_array_index(frames->functions, struct origin, i);
        void *key = GUINT_TO_POINTER(function_key(view, origin));
        json_open_object(json, NULL);
        json_put_integer(json, "identity", GPOINTER_TO_UINT(g_hash_table_lookup(identities, key)));
        put_function(json, view, origin, origin->side == BEFORE ? earlier_names : later_names);
        if (view->comparison && !origin->runs_later && !origin->folded &&
            frame_of(view, origin)->user)
            put_survivor(json, view, origin, listings);
        json_close(json);
    }
    json_close(json);
    put_frame_columns(json, frames, listings);
}
