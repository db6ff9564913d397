#include "symbols/dwarf/call_sites.h"

#include "symbols/dwarf/files.h"
#include "symbols/dwarf/ranges.h"

enum { MOST_HOPS = 16, DEEPEST_NESTING = 256 };

/* DWARF 5 renamed what GNU had added to DWARF 4. */
static bool has_flag(Die die, unsigned standard, unsigned gnu)
{
    return die_number(die, standard) || die_number(die, gnu);
}

static uint64_t die_address(Die die, unsigned name)
{
    g_auto(Attribute) attribute = die_attribute(die, name);
    uint64_t address = 0;
    attribute_address(die.unit, attribute, &address);
    return address;
}

static uint64_t return_address(Die site)
{
    return die_address(site,
                       die_tag(site) == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc);
}

static void take_first_start(uint64_t start, uint64_t end G_GNUC_UNUSED, void *data)
{
    uint64_t *entry = data;
    *entry = *entry ?: start;
}

static void add_names(struct call_target *target, Die die, unsigned hops)
{
    const char *linkage_name = die_string(die, DW_AT_linkage_name);
    target->name = linkage_name ?: target->name ?: die_string(die, DW_AT_name);
    target->is_external |= die_number(die, DW_AT_external) != 0;
    if (die.unit->reader->module->lookup->has_shared_bodies && !target->definition.line) {
        target->definition.line = die_number(die, DW_AT_decl_line);
        g_auto(Attribute) file = die_attribute(die, DW_AT_decl_file);
        if (file.entry)
            target->definition.file = unit_file_path(die.unit, attribute_number(die.unit, file));
    }
    if (linkage_name || hops == MOST_HOPS)
        return;
    g_auto(Die) next = die_reference(die, DW_AT_abstract_origin);
    if (!next.entry)
        next = die_reference(die, DW_AT_specification);
    if (next.entry)
        add_names(target, next, hops + 1);
}

/* NULL for a call through a pointer. */
static struct call_target *target_of(Die site)
{
    g_auto(Die) origin = die_reference(
        site, die_tag(site) == DW_TAG_call_site ? DW_AT_call_origin : DW_AT_abstract_origin);
    /* The origin may also be the variable that holds the pointer. */
    if (!origin.entry || die_tag(origin) != DW_TAG_subprogram)
        return NULL;
    struct call_target *target = g_new0(struct call_target, 1);
    die_visit_ranges(origin, take_first_start, &target->address);
    add_names(target, origin, 0);
    return target;
}

static bool is_tail_call(Die site)
{
    return has_flag(site, DW_AT_call_tail_call, DW_AT_GNU_tail_call);
}

void call_site_apply(Die site, struct places places)
{
    uint64_t address = return_address(site);
    struct places callers = places_between(places, address - 1, address);
    FOR_EACH_PLACE(caller, callers)
        if (caller->is_caller && !is_tail_call(site))
            caller->target = target_of(site);
}

/* gcc gives the address after the jump, and clang that of the jump. */
static void add_jump(struct jumps *jumps, Die site)
{
    uint64_t start = die_address(site, DW_AT_call_pc), end = return_address(site);
    struct jump jump = {start ? start + 1 : end - 1, target_of(site)};
    if (start || end)
        g_array_append_val(jumps->list, jump);
    else
        jumps->coverage = JUMPS_SOME;
}

static void add_jumps_below(struct jumps *jumps, Die parent, unsigned depth)
{
    if (depth == DEEPEST_NESTING) {
        jumps->coverage = JUMPS_SOME;
        return;
    }
    FOR_EACH_CHILD(child, parent)
        switch (die_tag(child)) {
        case DW_TAG_call_site:
        case DW_TAG_GNU_call_site:
            if (is_tail_call(child))
                add_jump(jumps, child);
            break;
        case DW_TAG_inlined_subroutine:
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
            add_jumps_below(jumps, child, depth + 1);
            break;
        default:
            break;
        }
}

/* LLVM claims to list all calls, but leaves some out. */
static enum jump_coverage coverage_of(Die function)
{
    if (!has_flag(function, DW_AT_call_all_calls, DW_AT_GNU_all_call_sites) &&
        !has_flag(function, DW_AT_call_all_tail_calls, DW_AT_GNU_all_tail_call_sites))
        return JUMPS_SOME;
    const char *producer = die_string(function.unit->root, DW_AT_producer);
    return producer && g_str_has_prefix(producer, "GNU ") ? JUMPS_ALL : JUMPS_UNCHECKED;
}

static void add_part(uint64_t start, uint64_t end, void *parts)
{
    g_array_append_vals(parts, &(struct code_part){start, end}, 1);
}

struct jumps *jumps_of_function(Die function)
{
    struct jumps *jumps = g_new(struct jumps, 1);
    *jumps =
        (struct jumps){g_array_new(false, false, sizeof(struct jump)),
                       g_array_new(false, false, sizeof(struct code_part)), coverage_of(function)};
    die_visit_ranges(function, add_part, jumps->parts);
    add_jumps_below(jumps, function, 0);
    return jumps;
}
