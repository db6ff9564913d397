#include "cli/annotate/routines.h"

#include "profile/compare.h"
#include "symbols/elf/file.h"
#include "symbols/elf/module_file.h"
#include "view/numbering.h"

enum { LARGEST_ROUTINE = 16 << 20, SHORT_ROUTINE = 40, CONTEXT_STEPS = 6 };

static void clear_routine(void *data)
{
    struct routine *routine = data;
    g_array_unref(routine->spots);
    g_clear_pointer(&routine->instructions, g_array_unref);
    g_clear_error(&routine->error);
    g_free(routine->steps);
}

static uint64_t start_of(const struct profile_location *location)
{
    return location->function_address ? location->function_address : location->address;
}

/* For each of the profile's locations, a number that those of one routine share. */
static uint32_t *number_locations(const struct profile *profile, uint32_t *count)
{
    g_auto(numbering) starts = {0};
    uint32_t *numbers = index_array_new(PROFILE_COUNT(profile, location));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        const struct profile_location *location = PROFILE_AT(profile, location, i);
        struct key key = {GUINT_TO_POINTER(location->module), NULL, start_of(location)};
        numbers[i] = number_of(&starts, key);
    }
    *count = starts.count;
    return numbers;
}

static struct cost *chosen_costs(const struct annotation *annotation,
                                 const uint32_t *number_of_location, uint32_t count)
{
    const struct view *view = annotation->view;
    g_autofree uint32_t *number_of_frame = index_array_new(VIEW_COUNT(view, frame));
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++)
        if (annotation->frame_is_chosen[i] && VIEW_AT(view, frame, i)->kind == FRAME_CODE)
            number_of_frame[i] = number_of_location[VIEW_AT(view, frame, i)->location];
    return costs_by_key(view, number_of_frame, count);
}

/* The view's samples, on the stacks as they were recorded. NULL makes each location its own key. */
static struct cost *unfolded_costs(const struct view *view, const uint32_t *key_of_location,
                                   uint32_t count)
{
    const struct profile *profile = view->profile;
    struct cost *costs = g_new0(struct cost, count + 1);
    g_autofree uint32_t *last_trace = index_array_new(count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        struct amount amount = VIEW_AT(view, trace, i)->amount;
        uint32_t leaf = view_source(view, i)->node;
        for (uint32_t node = leaf; node != NO_INDEX;
             node = PROFILE_AT(profile, node, node)->parent) {
            uint32_t location = PROFILE_AT(profile, node, node)->location;
            uint32_t key = key_of_location ? key_of_location[location] : location;
            if (node == leaf)
                amount_add(&costs[key].self, amount);
            if (last_trace[key] != i)
                amount_add(&costs[key].total, amount);
            last_trace[key] = i;
        }
    }
    return costs;
}

static int compare_spots(const void *left, const void *right)
{
    const struct spot *a = left, *b = right;
    return ASCENDING(a->address, b->address);
}

static int compare_routines(const void *left, const void *right)
{
    return cost_order(&((const struct routine *)left)->chosen,
                      &((const struct routine *)right)->chosen);
}

static void add_spots(GArray *routines, const struct view *view, const uint32_t *number_of_location,
                      const uint32_t *row_of_number)
{
    const struct profile *profile = view->profile;
    g_autofree struct cost *costs = unfolded_costs(view, NULL, PROFILE_COUNT(profile, location));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, location); i++) {
        uint32_t row = row_of_number[number_of_location[i]];
        struct spot spot = {PROFILE_AT(profile, location, i)->address, costs[i]};
        if (row != NO_INDEX && costs[i].total.samples)
            g_array_append_val(ROUTINE_AT(routines, row)->spots, spot);
    }
    for (uint32_t i = 0; i < routines->len; i++)
        g_array_sort(ROUTINE_AT(routines, i)->spots, compare_spots);
}

static void find_chosen_frames(GArray *routines, const struct annotation *annotation,
                               const uint32_t *number_of_location, const uint32_t *row_of_number)
{
    const struct view *view = annotation->view;
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, i);
        if (!annotation->frame_is_chosen[i] || frame->kind != FRAME_CODE)
            continue;
        uint32_t row = row_of_number[number_of_location[frame->location]];
        if (row != NO_INDEX &&
            (ROUTINE_AT(routines, row)->chosen_frame == NO_INDEX || !frame->inlined))
            ROUTINE_AT(routines, row)->chosen_frame = i;
    }
}

static GArray *choose_routines(const struct annotation *annotation)
{
    const struct view *view = annotation->view;
    uint32_t count;
    g_autofree uint32_t *numbers = number_locations(view->profile, &count);
    g_autofree struct cost *chosen = chosen_costs(annotation, numbers, count);
    g_autofree struct cost *costs = unfolded_costs(view, numbers, count);
    g_autofree uint32_t *row_of_number = index_array_new(count);
    GArray *routines = g_array_new(false, false, sizeof(struct routine));
    g_array_set_clear_func(routines, clear_routine);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, i);
        if (frame->kind != FRAME_CODE || frame->inlined)
            continue;
        uint32_t number = numbers[frame->location];
        struct amount weight =
            annotation->picked ? chosen[number].total : cost_own(&chosen[number]);
        if (row_of_number[number] != NO_INDEX || !annotation_shows(annotation, weight))
            continue;
        struct routine routine = {
            .module = frame->module,
            .address = start_of(PROFILE_AT(view->profile, location, frame->location)),
            .frame = i,
            .chosen_frame = NO_INDEX,
            .chosen = chosen[number],
            .cost = costs[number],
            .spots = g_array_new(false, false, sizeof(struct spot)),
        };
        row_of_number[number] = routines->len;
        g_array_append_val(routines, routine);
    }
    find_chosen_frames(routines, annotation, numbers, row_of_number);
    add_spots(routines, view, numbers, row_of_number);
    g_array_sort(routines, compare_routines);
    return routines;
}

/* A sample stops at the start of an instruction, and a call returns to one. */
static GArray *landmarks_of(const struct routine *routine)
{
    GArray *landmarks = g_array_new(false, false, sizeof(uint64_t));
    for (uint32_t i = 0; i < routine->spots->len; i++) {
        const struct spot *spot = &g_array_index(routine->spots, struct spot, i);
        uint64_t address = spot->address + !spot->cost.self.samples;
        g_array_append_val(landmarks, address);
    }
    return landmarks;
}

static void decode(struct routine *routine, const struct elf_file *file, uint64_t size)
{
    if (size == 0 || size > LARGEST_ROUTINE) {
        g_set_error(&routine->error, MODULE_FILE_ERROR, MODULE_FILE_DAMAGED,
                    "%s has no symbol or unwind table that says where it ends", file->path);
        return;
    }
    g_autoptr(GBytes) code = module_read_code(file, routine->address, size, &routine->error);
    g_autoptr(GArray) landmarks = landmarks_of(routine);
    if (code)
        routine->instructions =
            decode_instructions(code, routine->address, file->machine, landmarks, &routine->error);
}

static void add_steps(struct routine *routine, bool whole)
{
    uint32_t count = routine->step_count = routine->instructions ? routine->instructions->len : 0;
    struct step *steps = routine->steps = g_new0(struct step, count);
    for (uint32_t i = 0; i < count; i++) {
        steps[i].instruction = &g_array_index(routine->instructions, struct listed_instruction, i);
        steps[i].shown = whole || count <= SHORT_ROUTINE;
    }
    for (uint32_t i = 0, at = 0; count && i < routine->spots->len; i++) {
        const struct spot *spot = &g_array_index(routine->spots, struct spot, i);
        while (at + 1 < count && steps[at + 1].instruction->address <= spot->address)
            at++;
        amount_add(&steps[at].cost.self, spot->cost.self);
        amount_add(&steps[at].cost.total, spot->cost.total);
        for (uint32_t near = at - MIN(at, CONTEXT_STEPS); near < MIN(count, at + CONTEXT_STEPS);
             near++)
            steps[near].shown = true;
    }
}

/* Each look-up reads the module's debug data anew, so many places are asked for together. */
static bool look_up(struct profile *profile, uint32_t module, const GPtrArray *wanted,
                    GError **error)
{
    g_autofree struct code_place *places = g_new(struct code_place, wanted->len);
    for (uint32_t i = 0; i < wanted->len; i++)
        places[i] = *(struct code_place *)wanted->pdata[i];
    if (wanted->len && !profile_symbolize_places(profile, module, places, wanted->len, error))
        return false;
    for (uint32_t i = 0; i < wanted->len; i++)
        *(struct code_place *)wanted->pdata[i] = places[i];
    return true;
}

static void want_places(GPtrArray *wanted, struct routine *routine, uint64_t size)
{
    for (uint32_t i = 0; i < routine->step_count; i++) {
        struct step *step = &routine->steps[i];
        step->place.address = step->instruction->address;
        step->target = (struct code_place){step->instruction->target, .by_symbol = true};
        if (step->shown)
            g_ptr_array_add(wanted, &step->place);
        if (step->shown && step->target.address && step->target.address - routine->address >= size)
            g_ptr_array_add(wanted, &step->target);
    }
}

static bool read_module(GPtrArray *routines, bool whole, struct profile *profile, uint32_t module,
                        GError **error)
{
    g_autofree struct code_place *starts = g_new0(struct code_place, routines->len);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (uint32_t i = 0; i < routines->len; i++)
        starts[i] =
            (struct code_place){((struct routine *)routines->pdata[i])->address, .by_symbol = true};
    g_autoptr(ElfFile) file = module_file_open(PROFILE_AT(profile, module, module), error);
    if (!file || !profile_symbolize_places(profile, module, starts, routines->len, error))
        return false;
    for (uint32_t i = 0; i < routines->len; i++) {
        struct routine *routine = routines->pdata[i];
        uint64_t size =
            starts[i].function_address == routine->address ? starts[i].function_size : 0;
        decode(routine, file, size);
        add_steps(routine, whole);
        want_places(wanted, routine, size);
    }
    return look_up(profile, module, wanted, error);
}

GArray *routines_of(const struct annotation *annotation, struct profile *profile)
{
    GArray *routines = choose_routines(annotation);
    for (uint32_t module = 0; module < PROFILE_COUNT(profile, module); module++) {
        g_autoptr(GPtrArray) within = g_ptr_array_new();
        for (uint32_t i = 0; i < routines->len; i++)
            if (ROUTINE_AT(routines, i)->module == module)
                g_ptr_array_add(within, ROUTINE_AT(routines, i));
        g_autoptr(GError) error = NULL;
        if (within->len == 0 || read_module(within, annotation->picked, profile, module, &error))
            continue;
        for (uint32_t i = 0; i < within->len; i++) {
            struct routine *routine = within->pdata[i];
            routine->step_count = 0;
            g_clear_error(&routine->error);
            routine->error = g_error_copy(error);
        }
    }
    return routines;
}
