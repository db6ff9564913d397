#include "unwind/tables.h"

#include "unwind/debug_frame.h"
#include "unwind/opcode_filter.h"

#include <string.h>

enum {
    /* Bounds the work on a table that loops; libunwind reads each byte of one by itself. */
    MOST_READS = 1 << 22,
    MOST_EXPRESSION_READS = 1 << 12,
};

/* What the accessors work on during one call into libunwind. */
struct query {
    const struct libunwind *libunwind;
    const struct target *target;
    const struct code_object *object;
    const struct registers *registers;
    uint32_t reads_left;
    const struct table_row *replayed;
    struct decoded_row *decoded;
    /* While libunwind reads this in place of the index, it has addresses as in the ELF file. */
    const struct debug_frame *debug_frame;
    bool on_trial;
    struct code_range read_on_trial;
    struct opcode_filter filter;
};

/* A row is tried on made-up registers, far from any real address, and on memory in which every word
 * holds its own address with a mark. What comes out shows what the row does. */
#define TRIAL_MARK (UINT64_C(1) << 63)
enum { TRIAL_REGISTER_SHIFT = 57 };

static uint64_t trial_value(int register_number)
{
    return (uint64_t)(register_number + 1) << TRIAL_REGISTER_SHIFT;
}

/* Where libunwind is told that a .debug_frame lies: above any program, and below those values. */
#define DEBUG_FRAME_ADDRESS (UINT64_C(1) << (TRIAL_REGISTER_SHIFT - 2))

static bool read_word(const struct query *query, uintptr_t address, uint64_t *word)
{
    const struct debug_frame *table = query->debug_frame;
    uint64_t offset = address - DEBUG_FRAME_ADDRESS;
    if (!table || offset >= table->size || table->size - offset < sizeof *word)
        return target_word(query->target, address, word);
    *word = load_word(&table->bytes[offset]);
    return true;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    (void)space;
    struct query *query = argument;
    if (write || query->reads_left == 0)
        return -UNW_EINVAL;
    query->reads_left--;
    if (query->on_trial && address >> (TRIAL_REGISTER_SHIFT - 1)) {
        *value = address | TRIAL_MARK;
        return 0;
    }
    const struct table_row *row = query->replayed;
    if (row && address % 8 == 0 && (address - row->expressions_start) / 8 < row->expression_words) {
        *value = row->expressions[(address - row->expressions_start) / 8];
        return 0;
    }
    if (!read_word(query, address, value))
        return -UNW_EINVAL;
    if (SIGNING_OPCODE != 0 && !query->on_trial)
        *value = filter_opcodes(&query->filter, address, *value);
    if (query->on_trial) {
        struct code_range *read = &query->read_on_trial;
        read->start = !read->end || address < read->start ? address : read->start;
        read->end = address + 8 > read->end ? address + 8 : read->end;
    }
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
    (void)space;
    const struct query *query = argument;
    if (write || number < 0 || number >= REGISTER_COUNT)
        return -UNW_EBADREG;
    *value = query->registers->value[number];
    return 0;
}

static struct code_range runtime_range(const struct query *query, uintptr_t start, uintptr_t end)
{
    uintptr_t bias = query->debug_frame ? query->object->bias : 0;
    return (struct code_range){start + bias, end + bias};
}

static bool find_index_entries(const struct query *query, unw_dyn_remote_table_info_t *entries)
{
    /* Version 1, with the 4-byte encodings that every linker uses. */
    enum { INDEX_SIGNATURE = 0x3b031b01, INDEX_HEADER_SIZE = 12 };
    uintptr_t index = query->object->unwind_index;
    const uint8_t *header = index ? target_bytes(query->target, index, INDEX_HEADER_SIZE) : NULL;
    if (!header || (uint32_t)load_word(header) != INDEX_SIGNATURE)
        return false;
    *entries = (unw_dyn_remote_table_info_t){.segbase = index,
                                             .table_data = index + INDEX_HEADER_SIZE,
                                             .table_len = load_word(header + 4) >> 32};
    return true;
}

static int find_function(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *function,
                         int need_unwind_info, void *argument)
{
    struct query *query = argument;
    /* An unw_dyn_info_t, as whichever version is loaded lays it out. */
    struct {
        void *next, *previous;
        unw_word_t start, end, global_pointer;
        int32_t format, padding;
        unw_word_t rest[8];
    } table = {.start = query->object->start,
               .end = query->object->end,
               .format = UNW_INFO_FORMAT_REMOTE_TABLE};
    unw_dyn_remote_table_info_t entries = {.segbase = DEBUG_FRAME_ADDRESS};
    if (query->debug_frame) {
        table.start = 0;
        table.end = INT32_MAX;
        table.format = UNW_INFO_FORMAT_IP_OFFSET;
        entries.table_data = DEBUG_FRAME_ADDRESS + query->debug_frame->index_offset;
        entries.table_len = query->debug_frame->function_count;
    }
    if (address < table.start || address >= table.end ||
        (!query->debug_frame && !find_index_entries(query, &entries)))
        return -UNW_ENOINFO;
    memcpy(&table.rest[query->libunwind->has_load_offset], &entries, sizeof entries);
    int result = query->libunwind->dwarf_search_unwind_table(space, address, &table, function,
                                                             need_unwind_info, argument);
    if (result == 0)
        query->decoded->function = runtime_range(query, function->start_ip, function->end_ip);
    /* Every version's description starts with the bounds of the CIE's opcodes, then the FDE's. */
    if (SIGNING_OPCODE != 0 && result == 0 && need_unwind_info && function->unwind_info) {
        const unw_word_t *bounds = function->unwind_info;
        query->filter = (struct opcode_filter){.next = bounds[2], .end = bounds[3]};
    }
    return result;
}

static int no_dynamic_code(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    (void)space, (void)list, (void)argument;
    return -UNW_ENOINFO;
}

void table_accessors(unw_accessors_t *accessors)
{
    *accessors = (unw_accessors_t){.find_proc_info = find_function,
                                   .get_dyn_info_list_addr = no_dynamic_code,
                                   .access_mem = access_memory,
                                   .access_reg = access_register};
}

static int keep_matching_row(void *argument, void *data, size_t size, unw_word_t start,
                             unw_word_t end)
{
    struct query *query = argument;
    uintptr_t address = query->registers->value[FRAME_PC];
    if (address < start || address >= end)
        return 0;
    if (size <= sizeof query->decoded->row.data) {
        memcpy(query->decoded->row.data, data, size);
        query->decoded->covered = runtime_range(query, start, end);
    }
    return -UNW_ESTOPUNWIND;
}

/* Whether the cursor, just stepped on trial, shows a RULE_OFFSETS. */
static bool find_offsets(const struct libunwind *libunwind, unw_cursor_t *cursor, struct rule *rule)
{
    unw_word_t frame_end, value;
    if (libunwind->get_reg(cursor, FRAME_SP, &frame_end) != 0 ||
        libunwind->get_reg(cursor, FRAME_RETURN, &value) != 0 ||
        (!HAS_LINK_REGISTER && value != ((frame_end - 8) | TRIAL_MARK)))
        return false;
    /* The table of glibc's resolver leaves out the two words that the stub has pushed for it. */
    if (HAS_LINK_REGISTER && value == ((frame_end + 8) | TRIAL_MARK))
        frame_end += 16;
    uint64_t base = (frame_end >> TRIAL_REGISTER_SHIFT) - 1;
    if (base >= FRAME_PC || frame_end - trial_value(base) > INT32_MAX)
        return false;
    *rule = (struct rule){.kind = RULE_OFFSETS,
                          .base_register = base,
                          .offset = frame_end - trial_value(base),
                          .saved_bytes = CALL_PUSHES_BYTES};
    for (int i = 0; i < CALLEE_SAVED_COUNT; i++) {
        if (libunwind->get_reg(cursor, callee_saved[i], &value) != 0 ||
            value == trial_value(callee_saved[i]))
            continue;
        uint64_t below = (frame_end | TRIAL_MARK) - value;
        if (below == 0 || below % 8 != 0 || below / 8 > UINT8_MAX)
            return false;
        rule->saved_at[i] = below / 8;
        rule->saved_bytes = below > rule->saved_bytes ? below : rule->saved_bytes;
    }
    return true;
}

/* Saves a replay from asking the target, which may take a system call. */
static void copy_expressions(const struct query *query, struct table_row *row)
{
    row->expressions_start = query->read_on_trial.start & -(uintptr_t)8;
    for (uintptr_t at = row->expressions_start;
         at < query->read_on_trial.end && row->expression_words < ROW_EXPRESSION_WORDS &&
         read_word(query, at, &row->expressions[row->expression_words]);
         at += 8)
        row->expression_words++;
}

static struct rule try_row(struct query *query, unw_cursor_t *cursor)
{
    const struct libunwind *libunwind = query->libunwind;
    struct decoded_row *decoded = query->decoded;
    bool is_signal_frame = libunwind->is_signal_frame(cursor) > 0;
    query->on_trial = true;
    query->reads_left = MOST_EXPRESSION_READS;
    int result = libunwind->apply_reg_state(cursor, decoded->row.data);
    struct rule rule = {.kind = RULE_OUTERMOST};
    bool has_expressions = query->read_on_trial.end != 0;
    if (result == 0 || (result > 0 && !has_expressions && find_offsets(libunwind, cursor, &rule)))
        return rule;
    copy_expressions(query, &decoded->row);
    return (struct rule){.kind = is_signal_frame ? RULE_SIGNAL_ROW : RULE_ROW,
                         .offset = (int32_t)(decoded->covered.start - query->object->start)};
}

static struct rule decode(struct query query, uintptr_t address)
{
    const struct libunwind *libunwind = query.libunwind;
    struct registers registers;
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers.value[i] = i == FRAME_PC ? address : trial_value(i);
    query.registers = &registers;
    unw_cursor_t cursor;
    int result = libunwind->init_remote(&cursor, libunwind->space, &query);
    if (result == 0)
        result = libunwind->reg_states_iterate(&cursor, keep_matching_row, &query);
    if (query.decoded->covered.end)
        return try_row(&query, &cursor);
    return (struct rule){.kind = result == -UNW_ENOMEM ? RULE_BUSY : RULE_NO_TABLE};
}

void table_decode(const struct libunwind *libunwind, const struct target *target,
                  const struct code_object *object, uintptr_t address, struct decoded_row *decoded)
{
    *decoded = (struct decoded_row){.rule.kind = RULE_BUSY};
    if (target->ops->begin_decoding && !target->ops->begin_decoding(target->context))
        return;
    struct query query = {libunwind, target, object, .reads_left = MOST_READS, .decoded = decoded};
    decoded->rule = decode(query, address);
    query.debug_frame = object->debug_frame;
    if (decoded->rule.kind == RULE_NO_TABLE && query.debug_frame)
        decoded->rule = decode(query, address - object->bias);
    if (target->ops->end_decoding)
        target->ops->end_decoding(target->context);
}

bool table_replay(const struct libunwind *libunwind, const struct target *target,
                  struct table_row *row, struct registers *registers)
{
    const struct registers callee = *registers;
    struct query query = {libunwind, target, NULL, &callee, MOST_EXPRESSION_READS, .replayed = row};
    unw_cursor_t cursor;
    if (libunwind->init_remote(&cursor, libunwind->space, &query) != 0 ||
        libunwind->apply_reg_state(&cursor, row->data) <= 0)
        return false;
    for (int i = 0; i < REGISTER_COUNT; i++)
        libunwind->get_reg(&cursor, i, &registers->value[i]);
    registers_return(registers);
    return true;
}
