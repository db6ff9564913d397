/* The walker on made-up stacks. */
#include "tests/unit/support/made_up_process.h"
#include "unwind/loading.h"
#include "unwind/walker.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <stdio.h>

enum {
    CFA_UNDEFINED = 0x07,
    CFA_DEFINE = 0x0c,
    CFA_SET_OFFSET = 0x0e,
    CFA_EXPRESSION = 0x0f,
    CFA_SAVED = 0x80,
    OP_REGISTER_PLUS = 0x70,
};
#define FUNCTION(...)                                                                              \
    made_up_function(&process, (const uint8_t[]){__VA_ARGS__},                                     \
                     sizeof((const uint8_t[]){__VA_ARGS__}))

static struct walker *walker;
static struct made_up_process process;
static struct registers registers;
static struct frame frames[UNWIND_MAX_FRAMES];
static uint32_t count;
static uint64_t root, leaf;

static int set_up(void **state)
{
    (void)state;
    made_up_init(&process);
    root = FUNCTION(CFA_UNDEFINED, FRAME_PC);
    leaf = FUNCTION(0);
    registers = (struct registers){{[FRAME_PC] = leaf, [FRAME_SP] = MADE_UP_STACK}};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    made_up_deinit(&process);
    return 0;
}

static void return_to(uint64_t function)
{
    made_up_word(&process, function + MADE_UP_RETURN_OFFSET);
}

static uint64_t stack_end(void)
{
    return MADE_UP_STACK + 8 * (uint64_t)process.stack->len;
}

static enum walk_end walk_again(void)
{
    struct registers used_up = registers;
    return unwind(walker, &process.target, &used_up, frames, &count);
}

static enum walk_end walk(void)
{
    made_up_finish(&process);
    return walk_again();
}

static void assert_caller(uint32_t level, uint64_t function)
{
    assert_true(level < count);
    assert_int_equal(frames[level].module, MADE_UP_MODULE);
    assert_int_equal(frames[level].address, function + MADE_UP_RETURN_OFFSET - 1 - MADE_UP_BIAS);
}

enum frame_kind { BY_SP, BY_FP, BY_SAVED_REGISTER, BY_EXPRESSION, FRAME_KINDS };

/* Adds a frame of `words`, up to its return address. Each saves both registers that one may be
 * based on; `slots` says where the next frame's values for them go. */
static uint64_t add_frame(enum frame_kind kind, uint8_t words, uint32_t slots[2])
{
    const uint8_t other = callee_saved[0], bases[] = {FRAME_SP, FRAME_FP, other};
#define SAVES CFA_SAVED | FRAME_FP, 2, CFA_SAVED | other, 3
    uint8_t size = 8 * words;
    uint64_t function = kind == BY_EXPRESSION
                            ? FUNCTION(CFA_EXPRESSION, 2, OP_REGISTER_PLUS + FRAME_SP, size, SAVES)
                            : FUNCTION(CFA_DEFINE, bases[kind], kind == BY_SP ? size : 16, SAVES);
    return_to(function);
    if (kind == BY_FP || kind == BY_SAVED_REGISTER) {
        uint64_t *value = slots[0] ? &g_array_index(process.stack, uint64_t, slots[kind != BY_FP])
                                   : &registers.value[bases[kind]];
        *value = stack_end() + size - 16;
    }
    /* What is left over in a frame looks like a return address. */
    for (int i = 1; i < words; i++)
        return_to(root);
    slots[0] = process.stack->len - 1;
    slots[1] = process.stack->len - 2;
    return function;
}

static void random_stacks_are_whole_cold_and_warm(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++, tear_down(state), set_up(state)) {
        uint64_t functions[40];
        uint32_t depth = g_rand_int_range(random, 0, G_N_ELEMENTS(functions)), slots[2] = {0};
        for (uint32_t i = 0; i < depth; i++)
            functions[i] = add_frame(g_rand_int_range(random, 0, FRAME_KINDS),
                                     g_rand_int_range(random, 3, 8), slots);
        return_to(root);
        for (int pass = 0; pass < 2; pass++) {
            assert_int_equal(walk(), WALK_COMPLETE);
            assert_int_equal(count, depth + 2);
            assert_int_equal(frames[0].address, leaf - MADE_UP_BIAS);
            for (uint32_t i = 0; i < depth; i++)
                assert_caller(i + 1, functions[i]);
            assert_caller(depth + 1, root);
        }
    }
}

static void a_warm_walk_decodes_nothing(void **state)
{
    (void)state;
    uint32_t slots[2] = {0};
    for (int kind = 0; kind < FRAME_KINDS; kind++)
        add_frame(kind, 4, slots);
    return_to(root);
    walk();
    assert_true(process.decodes > FRAME_KINDS);
    process.decodes = 0;
    registers.value[FRAME_PC] += 10;
    assert_int_equal(walk_again(), WALK_COMPLETE);
    assert_int_equal(process.decodes, 0);
}

static void a_refusal_to_decode_is_not_remembered(void **state)
{
    (void)state;
    return_to(root);
    FUNCTION(CFA_SET_OFFSET, 88); /* for a fingerprint of its own */
    process.refuses_decoding = true;
    assert_int_equal(walk(), WALK_BUSY);
    assert_int_equal(count, 1);
    process.refuses_decoding = false;
    assert_int_equal(walk_again(), WALK_COMPLETE);
}

static void no_cache_fills_up(void **state)
{
    (void)state;
    enum { FUNCTIONS = 5 * ADDRESS_SETS };
    uint64_t first = leaf + MADE_UP_FUNCTION_BYTES;
    for (int i = 0; i < FUNCTIONS; i++)
        FUNCTION(CFA_EXPRESSION, 2, OP_REGISTER_PLUS + FRAME_SP, 8 + 8 * (i % 3));
    for (int i = 0; i < 3; i++)
        return_to(root);
    made_up_finish(&process);
    for (int i = 0; i < 2 * FUNCTIONS; i++) {
        registers.value[FRAME_PC] = first + (uint64_t)(i % FUNCTIONS) * MADE_UP_FUNCTION_BYTES;
        process.target.stack_high = MADE_UP_STACK + 8 + 8 * (i % FUNCTIONS % 3);
        assert_int_equal(walk_again(), WALK_COMPLETE);
    }
}

/* As in the child of a fork that met other threads in the middle of their writes. */
static void entries_that_stay_locked_lose_no_stack(void **state)
{
    (void)state;
    uint32_t slots[2] = {0};
    add_frame(BY_EXPRESSION, 7, slots);
    return_to(root);
    for (int set = 0; set < ROW_SETS; set++)
        walker->rows[set][0].tag.version = 1;
    assert_int_equal(walk(), WALK_COMPLETE);
    process.decodes = 0;
    assert_int_equal(walk_again(), WALK_COMPLETE);
    assert_int_equal(process.decodes, 0);
    for (int set = 0; set < ROW_SETS; set++)
        walker->rows[set][1].tag.version = 1;
    assert_int_equal(walk_again(), WALK_COMPLETE);
    memset(walker->rows, 0, sizeof walker->rows);
}

static void a_deep_stack_keeps_both_ends(void **state)
{
    (void)state;
    uint64_t inner = FUNCTION(0), middle = FUNCTION(0), outer = FUNCTION(0);
    const uint32_t half = STACK_MAX_FRAMES / 2;
    for (uint32_t i = 1; i < 3001; i++)
        return_to(i < half ? inner : i <= 3001 - half ? middle : outer);
    return_to(root);
    assert_int_equal(walk(), WALK_COMPLETE);
    assert_int_equal(count, UNWIND_MAX_FRAMES);
    assert_int_equal(frames[half].module, MADE_UP_GAP_MODULE);
    for (uint32_t i = 1; i < half; i++) {
        assert_caller(i, inner);
        assert_caller(half + i, outer);
    }
    assert_caller(count - 1, root);
}

static void a_cut_stack_is_kept_as_far_as_it_goes(void **state)
{
    (void)state;
    return_to(leaf);
    return_to(leaf);
    for (int pass = 0; pass < 2; pass++) {
        assert_int_equal(walk(), WALK_BAD_FRAME);
        assert_int_equal(count, 3);
    }
}

static void what_follows_no_call_is_no_caller(void **state)
{
    (void)state;
    uint64_t without_table = made_up_function(&process, NULL, 0);
    made_up_word(&process, without_table + MADE_UP_RETURN_OFFSET + 9);
    return_to(root);
    assert_int_equal(walk(), WALK_BAD_FRAME);
    assert_int_equal(count, 1);
}

static void the_stack_is_not_searched_for_return_addresses(void **state)
{
    (void)state;
    uint64_t without_table = made_up_function(&process, NULL, 0);
    return_to(without_table);
    for (int i = 0; i < 8; i++)
        return_to(root);
    assert_int_equal(walk(), WALK_NO_TABLE);
    assert_int_equal(count, 2);
    assert_caller(1, without_table);
}

/* Its table is based on the frame pointer, and its code is `prologue` and then the call. */
static enum walk_end walk_without_frame_pointer(const char *prologue, size_t size)
{
    uint64_t function = FUNCTION(CFA_DEFINE, FRAME_FP, 16, CFA_SAVED | FRAME_FP, 2);
    uint8_t *code = process.code->data + (function - MADE_UP_CODE);
    memset(code, 0x90, MADE_UP_FUNCTION_BYTES);
    memcpy(code + MADE_UP_RETURN_OFFSET - 5, (uint8_t[5]){0xe8}, 5);
    memcpy(code, prologue, size);
    return_to(function);
    return_to(leaf);
    return_to(leaf);
    made_up_word(&process, 0);
    return_to(root);
    return walk();
}

#define PUSH_AND_RESERVE_16 "\x55\x48\x89\xe5\x48\x83\xec\x10"

static void an_unknown_frame_pointer_is_worked_out(void **state)
{
    (void)state;
    assert_int_equal(walk_without_frame_pointer(PUSH_AND_RESERVE_16, 8), WALK_COMPLETE);
    assert_int_equal(count, 3);
    assert_caller(2, root);
}

static void an_unknown_frame_pointer_over_an_alloca_is_not(void **state)
{
    (void)state;
    /* je past; sub %rax, %rsp */
    assert_int_equal(walk_without_frame_pointer(PUSH_AND_RESERVE_16 "\x74\x03\x48\x29\xc4", 13),
                     WALK_BAD_FRAME);
    assert_int_equal(count, 2);
}

static void a_circle_of_frames_ends(void **state)
{
    (void)state;
    uint64_t function = FUNCTION(CFA_DEFINE, FRAME_FP, 16, CFA_SAVED | FRAME_FP, 2);
    registers.value[FRAME_PC] = function;
    registers.value[FRAME_FP] = MADE_UP_STACK;
    made_up_word(&process, MADE_UP_STACK);
    return_to(function);
    assert_int_equal(walk(), WALK_BAD_FRAME);
    assert_true(count < 100);
}

static void a_floor_ends_the_walk_at_the_body(void **state)
{
    (void)state;
    uint64_t body = FUNCTION(0), bench = FUNCTION(CFA_SET_OFFSET, 16);
    return_to(bench);
    made_up_word(&process, 0);
    return_to(root);
    made_up_finish(&process);
    process.target.floor = MADE_UP_STACK + 8;
    process.target.body = body;
    for (int pass = 0; pass < 2; pass++) {
        assert_int_equal(walk_again(), WALK_COMPLETE);
        assert_int_equal(frames[count - 1].address, body - MADE_UP_BIAS);
        assert_int_equal(count, 3);
    }
}

static void hidden_frames_are_left_out(void **state)
{
    (void)state;
    uint64_t wrapper = FUNCTION(0);
    registers.value[FRAME_PC] = wrapper;
    return_to(wrapper);
    return_to(root);
    made_up_finish(&process);
    static struct code_object hidden;
    hidden = process.object;
    hidden.start = process.object.end = wrapper;
    hidden.is_hidden = true;
    process.target.known_objects = &hidden;
    process.target.known_count = 1;
    process.target.stand_in = leaf;
    assert_int_equal(walk_again(), WALK_COMPLETE);
    assert_int_equal(count, 2);
    assert_int_equal(frames[0].address, leaf - MADE_UP_BIAS);
    assert_caller(1, root);
}

static int (*real_search)(unw_addr_space_t, unw_word_t, void *, unw_proc_info_t *, int, void *);

/* Stands for a libunwind whose unw_dyn_info_t is laid out the other way. */
static int search_by_other_layout(unw_addr_space_t space, unw_word_t address, void *table,
                                  unw_proc_info_t *function, int need_unwind_info, void *argument)
{
    unw_word_t moved[14] = {0};
    const unw_word_t *given = table;
    bool has_offset = walker->libunwind.has_load_offset;
    memcpy(moved, given, 6 * sizeof *moved);
    memcpy(&moved[6 + has_offset], &given[6 + !has_offset], sizeof(unw_dyn_remote_table_info_t));
    return real_search(space, address, moved, function, need_unwind_info, argument);
}

static int search_in_vain(void)
{
    return -UNW_ENOINFO;
}

static void *find_with_search(void *search, const char *name)
{
    void *library = dlopen(LIBUNWIND_SONAME, RTLD_NOW | RTLD_NOLOAD);
    return strstr(name, "dwarf_search") ? search : dlsym(library, name);
}

static void another_libunwind_works_or_is_refused(void **state)
{
    (void)state;
    static struct walker other;
    real_search = walker->libunwind.dwarf_search_unwind_table;
    assert_null(walker_bind(&other, find_with_search, search_by_other_layout));
    assert_int_not_equal(other.libunwind.has_load_offset, walker->libunwind.has_load_offset);
    return_to(root);
    made_up_finish(&process);
    assert_int_equal(unwind(&other, &process.target, &registers, frames, &count), WALK_COMPLETE);
    free(other.libunwind.space);
    assert_non_null(strstr(walker_bind(&other, find_with_search, search_in_vain), "version"));
    free(other.libunwind.space);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const char *error;
    if (!(walker = walker_create(&error)))
        return fputs(error, stderr), 1;
    const struct CMUnitTest tests[] = {
        TEST(a_warm_walk_decodes_nothing),
        TEST(random_stacks_are_whole_cold_and_warm),
        TEST(a_refusal_to_decode_is_not_remembered),
        TEST(no_cache_fills_up),
        TEST(entries_that_stay_locked_lose_no_stack),
        TEST(a_deep_stack_keeps_both_ends),
        TEST(a_cut_stack_is_kept_as_far_as_it_goes),
        TEST(what_follows_no_call_is_no_caller),
        TEST(the_stack_is_not_searched_for_return_addresses),
        TEST(an_unknown_frame_pointer_is_worked_out),
        TEST(an_unknown_frame_pointer_over_an_alloca_is_not),
        TEST(a_circle_of_frames_ends),
        TEST(a_floor_ends_the_walk_at_the_body),
        TEST(hidden_frames_are_left_out),
        TEST(another_libunwind_works_or_is_refused),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    walker_destroy(walker);
    return failures;
}
