/* Each compiled function's instructions, under the source lines that they came from. */
#include "cli/annotate/listing.h"
#include "cli/annotate/routines.h"
#include "report/names.h"
#include "report/paths.h"
#include "report/row_table.h"
#include "report/whose.h"

#include <inttypes.h>

enum { CONTEXT_INSTRUCTIONS = 6, SHORT_ROUTINE = 40 };

struct printer {
    const struct listing *listing;
    const struct profile *profile;
    const struct routine *routine;
    GHashTable *flagged; /* the source files that have been */
    int address_width;
    const struct profile_frame *above; /* the source line that the last instruction stood under */
};

static const struct instruction *instruction_at(const struct routine *routine, uint32_t index)
{
    return &g_array_index(routine->instructions, struct instruction, index);
}

static struct cost *costs_of_instructions(const struct routine *routine)
{
    struct cost *costs = g_new0(struct cost, routine->instructions->len + 1);
    uint32_t index = 0;
    for (uint32_t i = 0; i < routine->spots->len; i++) {
        const struct spot *spot = &g_array_index(routine->spots, struct spot, i);
        while (index + 1 < routine->instructions->len &&
               instruction_at(routine, index + 1)->address <= spot->address)
            index++;
        amount_add(&costs[index].self, spot->cost.self);
        amount_add(&costs[index].total, spot->cost.total);
    }
    return costs;
}

static bool *choose_instructions(const struct annotation *annotation, const struct cost *costs,
                                 uint32_t count)
{
    bool *shown = g_new0(bool, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        shown[i] |= annotation->picked || count <= SHORT_ROUTINE;
        uint32_t from = i - MIN(i, CONTEXT_INSTRUCTIONS), to = MIN(count, i + CONTEXT_INSTRUCTIONS);
        if (costs[i].total.samples)
            memset(shown + from, true, to - from);
    }
    return shown;
}

/* The innermost of a place's frames that the view would not fold; failing that, the outermost. */
static const struct profile_frame *frame_to_show(const struct printer *printer,
                                                 const struct code_place *place)
{
    const struct view *view = printer->listing->annotation->view;
    struct whose module =
        whose_module(view->options, PROFILE_AT(printer->profile, module, printer->routine->module));
    const struct profile_frame *frame = NULL;
    for (uint32_t depth = place->frame_count; depth-- > 0;) {
        frame = PROFILE_AT(printer->profile, frame, place->first_frame + depth);
        if (!view->folded || (!frame->generated && whose_frame(view->options, module, frame).user))
            break;
    }
    return frame;
}

static void print_source_line(struct printer *printer, const struct profile_frame *frame)
{
    const struct listing *listing = printer->listing;
    const struct source_file *file = sources_file(listing->annotation->sources, frame->file);
    if ((file->state != SOURCE_MISSING || file->last_line) &&
        g_hash_table_add(printer->flagged, (void *)file))
        listing_flag_source(listing, file, frame->file);

    const char *text = source_file_line(file, frame->line);
    g_autofree char *line = g_strdup_printf("%s:%u  %s", path_basename(frame->file), frame->line,
                                            text ? text + strspn(text, " \t") : "");
    g_autofree char *safe = g_strchomp(text_safe(line, listing->style.utf8));
    g_autoptr(GString) row = g_string_new(NULL);
    listing_append_margin(row, listing, NULL);
    listing_append_rest(row, listing, safe, INK_CYAN);
    line_print(row, listing->out);
    printer->above = frame;
}

static void append_target(GString *text, const struct printer *printer,
                          const struct code_place *target)
{
    if (!target->frame_count || target->function_address == printer->routine->address)
        return;
    const char *function = PROFILE_AT(printer->profile, frame, target->first_frame)->function;
    if (!function)
        return;
    bool whole = printer->listing->annotation->view->options->full_names;
    g_autofree char *name = whole ? g_strdup(function) : name_shorten(function);
    g_string_append(text, " <");
    text_append_safe(text, name, printer->listing->style.utf8);
    g_string_append_c(text, '>');
}

static void print_instruction(struct printer *printer, uint32_t index, const struct cost *cost)
{
    const struct listing *listing = printer->listing;
    const struct routine *routine = printer->routine;
    const struct profile_frame *frame = frame_to_show(printer, &routine->places[index]);
    const struct profile_frame *above = printer->above;
    if (frame && frame->file && frame->line &&
        (!above || above->file != frame->file || above->line != frame->line))
        print_source_line(printer, frame);

    const struct instruction *instruction = instruction_at(routine, index);
    g_autoptr(GString) row = g_string_new(NULL);
    listing_append_margin(row, listing, cost);
    g_string_append_printf(row, "  %s%*" PRIx64 "%s  ", text_ink(&listing->style, INK_DIM),
                           printer->address_width, instruction->address,
                           text_ink(&listing->style, INK_PLAIN));
    g_autoptr(GString) text = g_string_new(instruction->text);
    if (instruction->target)
        append_target(text, printer, &routine->targets[index]);
    listing_append_rest(row, listing, text->str, listing_emphasis(listing, cost));
    line_print(row, listing->out);
}

static void print_routine(struct printer *printer)
{
    const struct listing *listing = printer->listing;
    const struct routine *routine = printer->routine;
    const char *path = PROFILE_AT(printer->profile, module, routine->module)->path;
    g_autofree char *place =
        g_strdup_printf("%s+0x%" PRIx64, path_basename(path), routine->address);
    const struct view_frame *frame = VIEW_AT(listing->annotation->view, frame, routine->frame);
    listing_print_heading(listing, frame->name, frame->named ? place : "", &routine->cost);

    uint32_t count = routine->instructions->len;
    printer->address_width =
        snprintf(NULL, 0, "%" PRIx64, instruction_at(routine, count - 1)->address);
    g_autofree struct cost *costs = costs_of_instructions(routine);
    g_autofree bool *shown = choose_instructions(listing->annotation, costs, count);
    for (uint32_t i = 0; i < count; i++) {
        if (shown[i]) {
            print_instruction(printer, i, &costs[i]);
        } else if (i == 0 || shown[i - 1]) {
            listing_print_gap(listing, printer->address_width + 1);
            printer->above = NULL;
        }
    }
}

void list_instructions(const struct listing *listing, const GArray *routines)
{
    g_autoptr(GHashTable) flagged = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < routines->len && !ferror(listing->out); i++) {
        struct printer printer = {.listing = listing,
                                  .profile = listing->annotation->view->profile,
                                  .routine = ROUTINE_AT(routines, i),
                                  .flagged = flagged};
        if (printer.routine->instructions && printer.routine->instructions->len)
            print_routine(&printer);
    }
}
