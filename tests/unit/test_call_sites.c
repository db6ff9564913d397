/* What the machine code before a system call says of it. */
#include "arch/calls.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>

#include <cmocka.h>

#define SYSCALL "\x0f\x05"
#define SITE_OF(code) site_of((const uint8_t *)(code), sizeof(code) - 1)

/* Of the call that ends the code. */
static struct call_site site_of(const uint8_t *code, size_t size)
{
    struct call_site site;
    assert_true(call_site_read(code, size, size - CALL_INSTRUCTION_BYTES, &site));
    return site;
}

static void assert_source(struct call_site site, unsigned source, int32_t value)
{
    assert_int_equal(site.source, source);
    assert_int_equal(site.value, value);
}

static void test_a_number_is_followed_to_where_it_still_is(void **state)
{
    (void)state;
    /* mov $35, %eax; xor %esi, %esi */
    assert_source(SITE_OF("\xb8\x23\0\0\0\x31\xf6" SYSCALL), NUMBER_CONSTANT, SYS_nanosleep);
    /* xor %eax, %eax */
    assert_source(SITE_OF("\x31\xc0" SYSCALL), NUMBER_CONSTANT, SYS_read);
    /* mov $7, %rax */
    assert_source(SITE_OF("\x48\xc7\xc0\x07\0\0\0" SYSCALL), NUMBER_CONSTANT, SYS_poll);
    /* mov %r8d, %eax */
    assert_source(SITE_OF("\x44\x89\xc0" SYSCALL), NUMBER_IN_REGISTER, 8);
    /* mov -24(%rbp), %rax; mov -32(%rbp), %rdi */
    assert_source(SITE_OF("\x48\x8b\x45\xe8\x48\x8b\x7d\xe0" SYSCALL), NUMBER_IN_FRAME, -24);
    /* mov 16(%rsp), %rax */
    assert_source(SITE_OF("\x48\x8b\x44\x24\x10" SYSCALL), NUMBER_ON_STACK, 16);
}

#define FROM_CALLER(code) recovered_from_caller(code "\xe8\x10\0\0\0", sizeof(code) + 4)

/* Each word of the stack holds its own index. The frame pointer points at the eighth. */
static long recovered_from_caller(const char *code, size_t size)
{
    uint8_t caller[128];
    memset(caller, 0x90, sizeof caller);
    memcpy(caller + sizeof caller - size, code, size);
    uintptr_t stack[16];
    for (size_t i = 0; i < G_N_ELEMENTS(stack); i++)
        stack[i] = i ?: (uintptr_t)(caller + sizeof caller);
    struct registers registers = {
        .value = {[FRAME_SP] = (uintptr_t)stack, [FRAME_FP] = (uintptr_t)&stack[8]}};
    struct call_site site =
        SITE_OF("\x48\x89\xf0\x48\x89\xd7\x48\x89\xce\x4c\x89\xc2\x4d\x89\xca"
                "\x4c\x8b\x44\x24\x08\x4c\x8b\x4c\x24\x10\x4c\x89\x5c\x24\x08" SYSCALL);
    long number;
    return call_site_recover(&site, &registers, &number) ? number : UNKNOWN_CALL;
}

static void test_the_number_of_a_cancellable_call_is_found_with_the_caller(void **state)
{
    (void)state;
    /* mov 32(%rsp), %rsi; mov %rdx, %r8 */
    assert_int_equal(FROM_CALLER("\x48\x8b\x74\x24\x20\x49\x89\xd0"), 5);
    /* mov 32(%rsp), %rsi; push %r8 */
    assert_int_equal(FROM_CALLER("\x48\x8b\x74\x24\x20\x41\x50"), 6);
    /* mov 16(%rbp), %rsi; push %r8 */
    assert_int_equal(FROM_CALLER("\x48\x8b\x75\x10\x41\x50"), 10);
    /* mov 32(%rsp), %rsi; mov %rdx, %rsi */
    assert_int_equal(FROM_CALLER("\x48\x8b\x74\x24\x20\x48\x89\xd6"), UNKNOWN_CALL);
    /* mov 32(%rsp), %r14 */
    assert_int_equal(FROM_CALLER("\x4c\x8b\x74\x24\x20"), UNKNOWN_CALL);
}

static void test_a_number_that_may_have_changed_is_unknown(void **state)
{
    (void)state;
    /* mov %rdi, %rax; mov %rsi, %rdi */
    assert_int_equal(SITE_OF("\x48\x89\xf8\x48\x89\xf7" SYSCALL).source, NUMBER_UNKNOWN);
    /* mov %ecx, %eax, which the call itself overwrites */
    assert_int_equal(SITE_OF("\x89\xc8" SYSCALL).source, NUMBER_UNKNOWN);
    /* mov $1, %r8d, whose last bytes would load eax */
    assert_int_equal(SITE_OF("\x41\xb8\x01\0\0\0" SYSCALL).source, NUMBER_UNKNOWN);
    /* mov $1, %eax; call */
    assert_int_equal(SITE_OF("\xb8\x01\0\0\0\xe8\x10\0\0\0" SYSCALL).source, NUMBER_UNKNOWN);
    /* mov $1, %eax; inc %eax */
    assert_int_equal(SITE_OF("\xb8\x01\0\0\0\xff\xc0" SYSCALL).source, NUMBER_UNKNOWN);
    /* mov 16(%rsp), %rax; pop %rdi */
    assert_int_equal(SITE_OF("\x48\x8b\x44\x24\x10\x5f" SYSCALL).source, NUMBER_UNKNOWN);
    /* mov $1, %ax */
    assert_int_equal(SITE_OF("\x66\xb8\x01\0" SYSCALL).source, NUMBER_UNKNOWN);
    /* mov $1, %eax, and a call before this one */
    assert_int_equal(SITE_OF("\xb8\x01\0\0\0" SYSCALL SYSCALL).source, NUMBER_UNKNOWN);
    /* mov -24(%rbp), %rax; mov %rdi, -24(%rbp) */
    assert_int_equal(SITE_OF("\x48\x8b\x45\xe8\x48\x89\x7d\xe8" SYSCALL).source, NUMBER_UNKNOWN);
}

static void test_only_a_futex_is_guessed_across_other_code(void **state)
{
    (void)state;
    /* mov $N, %ebp; ret; mov %ebp, %eax */
    assert_int_equal(SITE_OF("\xbd\xca\0\0\0\xc3\x89\xe8" SYSCALL).likely_number, SYS_futex);
    assert_int_equal(SITE_OF("\xbd\x27\0\0\0\xc3\x89\xe8" SYSCALL).likely_number, UNKNOWN_CALL);
    assert_int_equal(SITE_OF("\xbd\x27\0\0\0\x89\xe8" SYSCALL).likely_number, SYS_getpid);
}

static void test_the_bytes_inside_another_instruction_are_no_call(void **state)
{
    (void)state;
    /* lea 0x50f(%rip), %rdi */
    static const uint8_t code[] = "\x90\x48\x8d\x3d" SYSCALL "\0\0\x90";
    assert_int_equal(code_find_call(code, sizeof code, 0), 4);
    assert_false(call_site_read(code, sizeof code, 4, &(struct call_site){0}));
}

static void test_a_call_is_found_at_any_offset_after_any_padding(void **state)
{
    (void)state;
    static const uint8_t call[] = "\x31\xc0" SYSCALL, paddings[] = {0, 0x90, 0xcc};
    uint8_t code[CALL_BYTES_BEFORE + 100];
    for (size_t kind = 0; kind < sizeof paddings; kind++)
        for (size_t at = 0; at + sizeof call <= sizeof code; at++) {
            memset(code, paddings[kind], sizeof code);
            memcpy(code + at, call, sizeof call - 1);
            assert_int_equal(code_find_call(code, sizeof code, 0), at + 2);
            struct call_site site = site_of(code, at + 4);
            assert_source(site, NUMBER_CONSTANT, SYS_read);
            assert_false(site.among_data);
        }
}

static void test_random_bytes_are_nearly_always_taken_for_data(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int taken_for_code = 0;
    for (int i = 0; i < 1000; i++) {
        uint8_t code[CALL_BYTES_BEFORE + CALL_BYTES_AFTER];
        for (size_t at = 0; at < sizeof code; at++)
            code[at] = g_rand_int(random);
        memcpy(code + CALL_BYTES_BEFORE, SYSCALL, CALL_INSTRUCTION_BYTES);
        struct call_site site;
        taken_for_code +=
            call_site_read(code, sizeof code, CALL_BYTES_BEFORE, &site) && !site.among_data;
    }
    assert_in_range(taken_for_code, 0, 10);
}

static void test_a_jump_past_the_loading_of_the_number_is_found(void **state)
{
    (void)state;
    /* je; mov $1, %eax; xor %esi, %esi */
    uint8_t code[] = "\x74\0\xb8\x01\0\0\0\x31\xf6" SYSCALL;
    const size_t size = sizeof code - 1;
    uint64_t entries = SITE_OF(code).entries;
    for (code[1] = 0; code[1] < 12; code[1]++)
        assert_int_equal(code_jumps_into_call(code, size, size - CALL_INSTRUCTION_BYTES, entries),
                         code[1] == 5 || code[1] == 7);
    /* jmp, from far away */
    assert_true(code_jumps_into_call((const uint8_t *)"\xe9\0\0\x01\0", 5, 0x10005, entries));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_number_is_followed_to_where_it_still_is),
        cmocka_unit_test(test_the_number_of_a_cancellable_call_is_found_with_the_caller),
        cmocka_unit_test(test_a_number_that_may_have_changed_is_unknown),
        cmocka_unit_test(test_only_a_futex_is_guessed_across_other_code),
        cmocka_unit_test(test_the_bytes_inside_another_instruction_are_no_call),
        cmocka_unit_test(test_a_call_is_found_at_any_offset_after_any_padding),
        cmocka_unit_test(test_random_bytes_are_nearly_always_taken_for_data),
        cmocka_unit_test(test_a_jump_past_the_loading_of_the_number_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
