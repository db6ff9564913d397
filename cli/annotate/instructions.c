/* Each compiled function's instructions, under the source lines that they came from. */
#include "cli/annotate/listing.h"
#include "cli/annotate/routines.h"
#include "report/print.h"
#include "view/names/names.h"
#include "view/names/paths.h"
#include "view/ownership.h"

#include <inttypes.h>

struct printer {
    const struct listing *listing;
    const struct profile *profile;
    const struct routine *routine;
    GHashTable *flagged; /* the source files that have been */
    int address_width;
    const struct profile_frame *above; /* the source line that the last instruction stood under */
};

/* The innermost of a place's frames that the view would not fold; failing that, the outermost. */
static const struct profile_frame *frame_to_show(const struct printer *printer,
                                                 const struct code_place *place)
{
    const struct view *view = printer->listing->annotation->view;
    struct ownership module = ownership_of_module(
        view->options, PROFILE_AT(printer->profile, module, printer->routine->module));
    for (uint32_t depth = place->frame_count - 1; depth > 0; depth--) {
        const struct profile_frame *frame =
            PROFILE_AT(printer->profile, frame, place->first_frame + depth);
        if (!view->folded ||
            (!frame->generated && ownership_of_frame(view->options, module, frame).user))
            return frame;
    }
    return PROFILE_AT(printer->profile, frame, place->first_frame);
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
    if (!target->frame_count)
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

static void print_instruction(struct printer *printer, const struct step *step)
{
    const struct listing *listing = printer->listing;
    const struct profile_frame *frame = frame_to_show(printer, &step->place);
    const struct profile_frame *above = printer->above;
    if (frame->file && frame->line &&
        (!above || above->file != frame->file || above->line != frame->line))
        print_source_line(printer, frame);

    g_autoptr(GString) row = g_string_new(NULL);
    listing_append_margin(row, listing, &step->cost);
    g_string_append_printf(row, "  %s%*" PRIx64 "%s  ", text_ink(&listing->style, INK_DIM),
                           printer->address_width, step->instruction->address,
                           text_ink(&listing->style, INK_PLAIN));
    g_autoptr(GString) text = g_string_new(step->instruction->text);
    append_target(text, printer, &step->target);
    listing_append_rest(row, listing, text->str, listing_emphasis(listing, &step->cost));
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
    const struct view_frame *guest =
        VIEW_AT(listing->annotation->view, frame, routine->chosen_frame);
    g_autofree char *name = guest->inlined
                                ? g_strdup_printf("%s inlined in %s", guest->name, frame->name)
                                : g_strdup(frame->name);
    listing_print_heading(listing, name, frame->named ? place : "", &routine->cost);

    const struct step *steps = routine->steps;
    uint32_t count = routine->step_count;
    printer->address_width = snprintf(NULL, 0, "%" PRIx64, steps[count - 1].instruction->address);
    for (uint32_t i = 0; i < count; i++) {
        if (steps[i].shown) {
            print_instruction(printer, &steps[i]);
        } else if (i == 0 || steps[i - 1].shown) {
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
        if (printer.routine->step_count)
            print_routine(&printer);
    }
}
