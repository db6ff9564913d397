#include "capture/handler/rules.h"

#include "capture/handler/kernel.h"

#include <string.h>

enum {
    ROW_MAX_SIZE = 512,
    ROW_STORE_SIZE = 1 << 20,
    /* Bounds the work on a table that loops; libunwind reads each byte of one by itself. */
    MOST_READS = 1 << 22,
    MOST_EXPRESSION_READS = 1 << 12,
};

/* A row of an unwind table in libunwind's private form, and the expressions that it points to. */
struct row {
    uintptr_t expressions_low, expressions_high;
    uint64_t size;
    uint64_t data[ROW_MAX_SIZE / sizeof(uint64_t)];
};

/* What the accessors work on during one call into libunwind. */
struct query {
    const struct registers *registers;
    const struct code_object *object;
    struct memory *memory;
    struct row *row;
    uint32_t reads_left;
    bool on_trial;
    struct code_range *covered;
};

struct unwinder unwinder;
static uint64_t row_store[ROW_STORE_SIZE / sizeof(uint64_t)];
static uint64_t row_store_used;
static uint32_t decoders, suspensions;

/* A row is tried on made-up registers, far from any real address, and on memory in which every word
 * holds its own address with a mark. What comes out shows what the row does. */
#define TRIAL_MARK (UINT64_C(1) << 63)
enum { TRIAL_REGISTER_SHIFT = 57 };

static uint64_t trial_value(int register_number)
{
    return (uint64_t)(register_number + 1) << TRIAL_REGISTER_SHIFT;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    (void)space;
    struct query *query = argument;
    struct row *row = query->row;
    if (write || query->reads_left == 0)
        return -UNW_EINVAL;
    query->reads_left--;
    if (query->on_trial && address >> (TRIAL_REGISTER_SHIFT - 1)) {
        *value = address | TRIAL_MARK;
        return 0;
    }
    bool known = address >= row->expressions_low && address <= row->expressions_high &&
                 address - row->expressions_low < PAGE_BYTES && address % sizeof *value == 0;
    if (!known && !memory_is_readable(query->memory, address, sizeof *value))
        return -UNW_EINVAL;
    if (query->on_trial) {
        row->expressions_low = address < row->expressions_low ? address : row->expressions_low;
        row->expressions_high = address > row->expressions_high ? address : row->expressions_high;
    }
    *value = word_at(address);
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

static int find_function(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *function,
                         int need_unwind_info, void *argument)
{
    /* Version 1, with the 4-byte encodings that every linker uses. */
    enum { INDEX_SIGNATURE = 0x3b031b01, INDEX_HEADER_SIZE = 12 };
    struct query *query = argument;
    uintptr_t index = query->object->unwind_index;
    if (!object_holds(query->object, address) ||
        !memory_is_readable(query->memory, index, INDEX_HEADER_SIZE) ||
        (uint32_t)word_at(index) != INDEX_SIGNATURE)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {.format = UNW_INFO_FORMAT_REMOTE_TABLE,
                            .start_ip = query->object->start,
                            .end_ip = query->object->end,
                            .u.rti = {.segbase = index,
                                      .table_data = index + INDEX_HEADER_SIZE,
                                      .table_len = word_at(index + 4) >> 32}};
    return unwinder.dwarf_search_unwind_table(space, address, &table, function, need_unwind_info,
                                              argument);
}

static int no_dynamic_code(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    (void)space, (void)list, (void)argument;
    return -UNW_ENOINFO;
}

unw_accessors_t unwinder_accessors = {.find_proc_info = find_function,
                                      .get_dyn_info_list_addr = no_dynamic_code,
                                      .access_mem = access_memory,
                                      .access_reg = access_register};

static int keep_matching_row(void *argument, void *data, size_t size, unw_word_t start,
                             unw_word_t end)
{
    struct query *query = argument;
    uintptr_t address = query->registers->value[RIP];
    if (address < start || address >= end)
        return 0;
    if (size <= ROW_MAX_SIZE) {
        memcpy(query->row->data, data, size);
        query->row->size = size;
        *query->covered = (struct code_range){start, end};
    }
    return -UNW_ESTOPUNWIND;
}

/* Whether the cursor, just stepped on trial, shows a RULE_OFFSETS. */
static bool boil_down(unw_cursor_t *cursor, struct rule *rule)
{
    unw_word_t frame_end, value;
    if (unwinder.get_reg(cursor, RSP, &frame_end) != 0 ||
        unwinder.get_reg(cursor, RIP, &value) != 0 || value != ((frame_end - 8) | TRIAL_MARK))
        return false;
    uint64_t base = (frame_end >> TRIAL_REGISTER_SHIFT) - 1;
    if (base >= RIP || frame_end - trial_value(base) > INT32_MAX)
        return false;
    *rule = (struct rule){.kind = RULE_OFFSETS,
                          .base_register = base,
                          .offset = frame_end - trial_value(base),
                          .saved_bytes = 8};
    for (int i = 0; i < CALLEE_SAVED_COUNT; i++) {
        if (unwinder.get_reg(cursor, callee_saved[i], &value) != 0 ||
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

static struct rule store_row(const struct row *row, enum rule_kind kind)
{
    size_t words = (offsetof(struct row, data) + row->size + 7) / 8;
    uint64_t at = __atomic_fetch_add(&row_store_used, words, __ATOMIC_RELAXED);
    if (at * 8 + sizeof *row > ROW_STORE_SIZE)
        return (struct rule){.kind = RULE_NO_TABLE};
    memcpy(&row_store[at], row, words * 8);
    return (struct rule){.kind = kind, .offset = at};
}

static struct rule decode(const struct code_object *object, uintptr_t address,
                          struct memory *memory, struct code_range *covered)
{
    struct registers registers;
    for (int i = 0; i < RIP; i++)
        registers.value[i] = trial_value(i);
    registers.value[RIP] = address;
    struct row row = {.expressions_low = UINTPTR_MAX};
    struct query query = {&registers, object, memory, &row, MOST_READS, false, covered};
    unw_cursor_t cursor;
    if (unwinder.init_remote(&cursor, unwinder.space, &query) == 0)
        unwinder.reg_states_iterate(&cursor, keep_matching_row, &query);
    if (!row.size)
        return (struct rule){.kind = RULE_NO_TABLE};
    bool is_signal_frame = unwinder.is_signal_frame(&cursor) > 0;

    query.on_trial = true;
    query.reads_left = MOST_EXPRESSION_READS;
    int result = unwinder.apply_reg_state(&cursor, row.data);
    struct rule rule = {.kind = RULE_OUTERMOST};
    bool has_expressions = row.expressions_high != 0;
    if (result == 0 || (result > 0 && !has_expressions && boil_down(&cursor, &rule)))
        return rule;
    return store_row(&row, is_signal_frame ? RULE_SIGNAL_ROW : RULE_ROW);
}

struct rule rule_decode(const struct code_object *object, uintptr_t address, struct memory *memory,
                        struct code_range *covered)
{
    struct rule rule = {.kind = RULE_BUSY};
    __atomic_fetch_add(&decoders, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&suspensions, __ATOMIC_SEQ_CST) == 0)
        rule = decode(object, address, memory, covered ?: &(struct code_range){0});
    __atomic_fetch_sub(&decoders, 1, __ATOMIC_RELEASE);
    return rule;
}

bool rule_replay(struct rule rule, struct registers *registers, struct memory *memory)
{
    struct row *row = (struct row *)&row_store[rule.offset];
    const struct registers callee = *registers;
    struct query query = {&callee, NULL, memory, row, MOST_EXPRESSION_READS, false, NULL};
    unw_cursor_t cursor;
    if (unwinder.init_remote(&cursor, unwinder.space, &query) != 0 ||
        unwinder.apply_reg_state(&cursor, row->data) <= 0)
        return false;
    for (int i = 0; i < REGISTER_COUNT; i++)
        unwinder.get_reg(&cursor, i, &registers->value[i]);
    return true;
}

bool rules_may_be_calling(void)
{
    return __atomic_load_n(&decoders, __ATOMIC_RELAXED) != 0 &&
           (change_signal_mask(SIG_BLOCK, 0) & SIGNAL_BIT(SIGPROF));
}

void rules_suspend_decoding(void)
{
    __atomic_fetch_add(&suspensions, 1, __ATOMIC_SEQ_CST);
    /* Sleeping lets a decoder of lower priority finish. */
    while (__atomic_load_n(&decoders, __ATOMIC_SEQ_CST) != 0)
        KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = 10000}, NULL);
}

void rules_resume_decoding(bool in_fork_child)
{
    if (in_fork_child)
        decoders = suspensions = 0;
    else
        __atomic_fetch_sub(&suspensions, 1, __ATOMIC_RELEASE);
}
