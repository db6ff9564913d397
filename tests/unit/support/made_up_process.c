#include "tests/unit/support/made_up_process.h"

#include "arch/frames.h"
#include "format/hash.h"

#include <string.h>

enum { INDEX_ROOM = 1 << 20, INDEX_HEADER_WORDS = 3 };

static const void *part_of(const GByteArray *bytes, uint64_t offset, size_t size)
{
    return offset < bytes->len && size <= bytes->len - offset ? bytes->data + offset : NULL;
}

static const void *read_made_up(void *context, uintptr_t address, size_t size)
{
    const struct made_up_process *process = context;
    return part_of(process->code, address - MADE_UP_CODE, size)
               ?: part_of(process->tables, address - MADE_UP_TABLES, size)
               ?: part_of(process->entries, address - MADE_UP_TABLES - INDEX_ROOM, size);
}

static void find_made_up(void *context, uintptr_t address, struct code_object *object)
{
    const struct made_up_process *process = context;
    *object = object_holds(&process->object, address) ? process->object : (struct code_object){0};
}

static uint32_t gap_module(void *context)
{
    (void)context;
    return MADE_UP_GAP_MODULE;
}

static bool count_decode(void *context)
{
    struct made_up_process *process = context;
    process->decodes++;
    return !process->refuses_decoding;
}

void made_up_init(struct made_up_process *process)
{
    /* clang-format off */
    static const uint8_t common[] = {
        20, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, FRAME_PC,
        0x0c, FRAME_SP, 8, 0x80 | FRAME_PC, 1, 0, 0, 0, 0, 0, 0};
    /* clang-format on */
    *process = (struct made_up_process){.code = g_byte_array_new(),
                                        .entries = g_byte_array_new(),
                                        .tables = g_byte_array_new(),
                                        .index = g_array_new(false, false, sizeof(int32_t)),
                                        .stack = g_array_new(false, false, sizeof(uint64_t))};
    g_byte_array_append(process->entries, common, sizeof common);
}

void made_up_deinit(struct made_up_process *process)
{
    g_byte_array_unref(process->code);
    g_byte_array_unref(process->entries);
    g_byte_array_unref(process->tables);
    g_array_unref(process->index);
    g_array_unref(process->stack);
}

uint64_t made_up_function(struct made_up_process *process, const uint8_t *cfi, size_t size)
{
    uint64_t address = MADE_UP_CODE + process->code->len;
    uint8_t code[MADE_UP_FUNCTION_BYTES];
    memset(code, 0xcc, sizeof code);
    code[MADE_UP_RETURN_OFFSET - 5] = 0xe8;
    g_byte_array_append(process->code, code, sizeof code);
    if (!cfi)
        return address;

    uint32_t at = process->entries->len, padding = -size % 8;
    const struct {
        uint32_t length, common;
        uint64_t address, size;
    } entry = {20 + size + padding, at + 4, address, MADE_UP_FUNCTION_BYTES};
    g_byte_array_append(process->entries, (const uint8_t *)&entry, sizeof entry);
    g_byte_array_append(process->entries, cfi, size);
    g_byte_array_append(process->entries, (const uint8_t[8]){0}, padding);
    const int32_t indexed[] = {(int32_t)(address - MADE_UP_TABLES), (int32_t)(INDEX_ROOM + at)};
    g_array_append_vals(process->index, indexed, 2);
    return address;
}

void made_up_word(struct made_up_process *process, uint64_t word)
{
    g_array_append_val(process->stack, word);
}

void made_up_finish(struct made_up_process *process)
{
    static const struct target_ops ops = {read_made_up, find_made_up, gap_module, count_decode,
                                          NULL};
    const uint32_t header[INDEX_HEADER_WORDS] = {0x3b031b01, 0, process->index->len / 2};
    g_byte_array_set_size(process->tables, 0);
    g_byte_array_append(process->tables, (const uint8_t *)header, sizeof header);
    g_byte_array_append(process->tables, (uint8_t *)process->index->data, 4 * process->index->len);
    g_byte_array_append(process->tables, (const uint8_t[4]){0}, 4);
    uint64_t hash = hash_bytes(0, process->code->data, process->code->len);
    process->object = (struct code_object){
        .start = MADE_UP_CODE,
        .end = MADE_UP_CODE + process->code->len,
        .bias = MADE_UP_BIAS,
        .unwind_index = MADE_UP_TABLES,
        .fingerprint = hash_bytes(hash, process->entries->data, process->entries->len) | 1,
        .module = MADE_UP_MODULE};
    process->target = (struct target){.ops = &ops,
                                      .context = process,
                                      .stack_low = MADE_UP_STACK,
                                      .stack_high = MADE_UP_STACK + 8 * (size_t)process->stack->len,
                                      .stack_bytes = (const uint8_t *)process->stack->data};
}
