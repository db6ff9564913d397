#include "symbols/dwarf/scopes.h"

#include "symbols/dwarf/call_sites.h"
#include "symbols/dwarf/files.h"
#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/ranges.h"

struct search {
    struct unit *unit;
    struct places places;
    size_t unplaced; /* how many places await a function */
    bool has_callers;
    bool everywhere; /* look for functions inside classes and other functions too */
};

/* The DIE whose ranges are being visited. */
struct candidate {
    struct search *search;
    Die die;
    const struct scope *caller;
    struct scope *scope; /* made when it first covers a place */
    uint64_t entry;      /* the start of its first range */
};

static bool awaits_function(const struct place *place)
{
    return place->position.file || place->role == PLACE_FUNCTION;
}

static struct scope *scope_of(const struct candidate *candidate, const struct place *place)
{
    Die die = candidate->die;
    struct scope *scope = g_new0(struct scope, 1);
    scope->caller = candidate->caller;
    scope->function = function_of_die(die, candidate->search->unit,
                                      scope->caller || place->sharers ? NULL : place->symbol);
    if (scope->caller)
        scope->call = (struct source_position){
            unit_file_path(die.unit, die_number(die, DW_AT_call_file)),
            die_number(die, DW_AT_call_line), die_number(die, DW_AT_call_column)};
    return scope;
}

static void claim_places(uint64_t start, uint64_t end, void *data)
{
    struct candidate *candidate = data;
    candidate->entry = candidate->entry ?: start;
    struct places covered = places_between(candidate->search->places, start, end);
    FOR_EACH_PLACE(place, covered) {
        if (place->scope && !candidate->caller)
            continue;
        if (!candidate->scope)
            candidate->scope = scope_of(candidate, place);
        candidate->search->unplaced -= !place->scope && awaits_function(place);
        place->scope = candidate->scope;
        if (candidate->caller)
            continue;
        place->entry = candidate->entry;
        if (place->role == PLACE_FUNCTION && place->address == place->entry)
            place->jumps = jumps_of_function(candidate->die);
    }
}

/* The DIE's scope, or NULL if it covers none of the places. */
static const struct scope *claim(struct search *search, Die die, const struct scope *caller)
{
    struct candidate candidate = {search, die, caller, NULL, 0};
    die_visit_ranges(die, claim_places, &candidate);
    return candidate.scope;
}

/* Whether to look inside `die`. `*scope` goes in as that around it, and comes out as its own. */
static bool enter(struct search *search, Die die, const struct scope **scope)
{
    switch (die_tag(die)) {
    case DW_TAG_subprogram:
        *scope = claim(search, die, NULL);
        return *scope || search->everywhere;
    case DW_TAG_inlined_subroutine:
        *scope = *scope ? claim(search, die, *scope) : NULL;
        return *scope;
    case DW_TAG_call_site:
    case DW_TAG_GNU_call_site:
        if (*scope && search->has_callers)
            call_site_apply(die, search->places);
        return false;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return true;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        *scope = NULL;
        return search->everywhere;
    default:
        return false;
    }
}

static void search_children(struct search *search, Die parent, const struct scope *around,
                            unsigned depth)
{
    struct dwarf_reader *reader = search->unit->reader;
    if (depth >= PROFILE_MAX_INLINED)
        reader->failed = true;
    FOR_EACH_CHILD(child, parent) {
        if (reader->failed || (!around && search->unplaced == 0))
            return;
        const struct scope *scope = around;
        if (enter(search, child, &scope))
            search_children(search, child, scope, depth + 1);
    }
}

void unit_find_scopes(struct unit *unit, struct places places)
{
    struct search search = {.unit = unit, .places = places};
    FOR_EACH_PLACE(place, places) {
        search.unplaced += awaits_function(place);
        search.has_callers |= place->is_caller;
    }
    search_children(&search, unit->root, NULL, 0);
    /* Most of a unit is types, so they are searched only for what was not found outside them. */
    search.everywhere = true;
    search_children(&search, unit->root, NULL, 0);
}
