/* Code without unwind tables, walked at every instruction that it runs. */
#include "tests/unit/support/stepping.h"
#include "unwind/loading.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <gmp.h>
#include <openssl/bn.h>
#include <openssl/evp.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

static struct walker *walker;
static char text[2500], packed[sizeof text];
static size_t packed_size;

static void assert_walked(void (*work)(void), bool hide_tables, double least_whole)
{
    struct stepping_result result = step_through(walker, hide_tables, work);
    print_message("%lu walks, %lu whole, %lu wrong\n", result.walks, result.whole, result.wrong);
    assert_true(result.walks > 50);
    assert_int_equal(result.wrong, 0);
    assert_true(result.whole >= least_whole * result.walks);
}

static int compare_bytes(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

static void use_libc(void)
{
    char line[200];
    snprintf(line, sizeof line, "%d %s %#lx %.100s", -42, "word", 1UL << 40, text);
    qsort(line, 20, 1, compare_bytes);
    regex_t pattern;
    if (regcomp(&pattern, "a+x", REG_EXTENDED) == 0)
        line[0] = (char)regexec(&pattern, "aax", 0, NULL, 0);
    regfree(&pattern);
}

static void compress(void)
{
    packed_size = ZSTD_compress(packed, sizeof packed, text, 400, 1);
}

static void decompress(void)
{
    static char unpacked[sizeof text];
    volatile size_t size = ZSTD_decompress(unpacked, sizeof unpacked, packed, packed_size);
    (void)size;
}

static void use_gmp(void)
{
    mpz_t a, b, c;
    mpz_inits(a, b, c, NULL);
    mpz_ui_pow_ui(a, 3, 1800);
    mpz_ui_pow_ui(b, 7, 400);
    mpz_mul(c, a, b);
    mpz_tdiv_q(c, a, b);
    mpz_gcd(c, c, b);
    mpz_clears(a, b, c, NULL);
}

static void use_openssl(void)
{
    uint8_t out[1024];
    EVP_Digest(text, 256, out, NULL, EVP_sha512(), NULL);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    EVP_EncryptInit(cipher, EVP_aes_128_gcm(), (uint8_t *)text, (uint8_t *)text);
    EVP_EncryptUpdate(cipher, out, &(int){0}, (uint8_t *)text, 400);
    EVP_CIPHER_CTX_free(cipher);
    BN_CTX *context = BN_CTX_new();
    BIGNUM *modulus = BN_bin2bn((uint8_t *)text, 32, NULL), *number = BN_new();
    BN_set_bit(modulus, 0);
    BN_set_word(number, 65537);
    BN_mod_exp_mont(number, number, number, modulus, context, NULL);
    BN_free(modulus);
    BN_free(number);
    BN_CTX_free(context);
}

static void hidden_tables_cause_no_wrong_caller(void **state)
{
    (void)state;
    assert_walked(use_libc, true, 0.9);
    assert_walked(compress, true, 0.99);
    /* Some of its routines move the stack pointer on every turn of a loop. */
    assert_walked(use_openssl, true, 0.5);
}

static void assembly_in_real_libraries_has_its_callers(void **state)
{
    (void)state;
    assert_walked(use_gmp, false, 0.99);
    packed_size = ZSTD_compress(packed, sizeof packed, text, sizeof text, 1);
    assert_walked(decompress, false, 0.99);
}

#define ROUTINE(name, body)                                                                        \
    void name(void);                                                                               \
    __asm__(".pushsection .text\n.p2align 4\n" #name ":\n" body ".popsection")
#define SPIN "mov $30, %ecx\n9: dec %ecx\njnz 9b\n"

/* clang-format off */
ROUTINE(leaf, SPIN "ret\n");
ROUTINE(calls_leaf, "push %rbx\ncall leaf\npop %rbx\nret\n");
/* Its frame holds the return addresses that the first call has left behind. */
ROUTINE(over_old_frames, "push %rbx\ncall calls_leaf\nsub $24, %rsp\n" SPIN "add $24, %rsp\npop %rbx\nret\n");
ROUTINE(aligns_stack,
        "mov %rsp, %rax\nand $-64, %rsp\nsub $128, %rsp\nmov %rax, 120(%rsp)\nxor %eax, %eax\n"
        "call leaf\nmov 120(%rsp), %rsp\nret\n");
ROUTINE(keeps_stack_in_register,
        "push %rbp\nmov %rsp, %r10\nand $-32, %rsp\nxor %ebp, %ebp\ncall leaf\nmov %r10, %rsp\npop %rbp\nret\n");
ROUTINE(has_no_frame, "call leaf\ncall leaf\nret\n");
ROUTINE(jumps_by_table,
        "push %rbx\npush %rbp\nlea 1f(%rip), %rbx\nmov $4, %eax\n" SPIN "add %rbx, %rax\njmp *%rax\n"
        "1: jmp 2f\nnop\nnop\n2: pop %rbp\npop %rbx\nret\n");
ROUTINE(jumps_to_second_pass,
        "push %rbx\nlea 1f(%rip), %rbx\n" SPIN "jmp *%rbx\nud2\n1: pop %rbx\nret\n");
/* As V8's interpreter ends a frame, under one that needs its frame pointer. */
ROUTINE(unlinks,
        "push %rbp\nmov %rsp, %rbp\nsub $32, %rsp\ncall leaf\n" SPIN "mov (%rbp), %rbp\nadd $40, %rsp\nret\n");
ROUTINE(calls_unlinking, "push %rbp\nmov %rsp, %rbp\nand $-64, %rsp\ncall unlinks\nleave\nret\n");
ROUTINE(has_empty_table, ".cfi_startproc\npush %rbx\npush $1\n" SPIN "pop %rax\npop %rbx\nret\n.cfi_endproc\n");
/* As gcc realigns: under the frame pointer lies only a copy of the return address. */
ROUTINE(realigns,
        "lea 8(%rsp), %r10\nand $-256, %rsp\npush -8(%r10)\npush %rbp\nmov %rsp, %rbp\n" SPIN
        "pop %rbp\nsub $8, %r10\nmovq %r10, %xmm0\nmovq %xmm0, %rsp\nret\n");
/* It leaves return addresses all over the stack that the realigned frame skips. */
ROUTINE(calls_realigned,
        "push %rbx\nmov $-40, %rbx\nlea 2f(%rip), %rax\n1: mov %rax, (%rsp,%rbx,8)\ninc %rbx\njnz 1b\n"
        "call realigns\n2: pop %rbx\nret\n");
ROUTINE(probes_large_frame,
        "lea -0x4000(%rsp), %r11\n1: sub $0x1000, %rsp\norq $0, (%rsp)\ncmp %r11, %rsp\njne 1b\n"
        SPIN "add $0x4000, %rsp\nret\n");
/* Its shortest way to a return is past a call that has none, into the next routine. */
ROUTINE(may_abort,
        "push %rbx\ncall calls_leaf\nsub $16, %rsp\n" SPIN "jnz 1f\ncall leaf\ncall leaf\nadd $16, %rsp\npop %rbx\nret\n"
        "1: call abort@PLT\nret\n");
ROUTINE(hides_stack_pointer,
        "push %rbx\ncall calls_leaf\nmovq %rsp, %xmm0\nsub %rcx, %rsp\nsub $16, %rsp\n" SPIN "movq %xmm0, %rsp\npop %rbx\nret\n");
/* clang-format on */

static void (*volatile routine)(void);

static void call_routine(void)
{
    routine();
    routine = routine; /* no tail call */
}

static void tricks_of_assembly_are_followed(void **state)
{
    (void)state;
    void (*const routines[])(void) = {over_old_frames, aligns_stack,    keeps_stack_in_register,
                                      has_no_frame,    jumps_by_table,  jumps_to_second_pass,
                                      may_abort,       has_empty_table, calls_unlinking};
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++) {
        routine = routines[i];
        assert_walked(call_routine, false, 1);
    }
}

static void doubt_gives_a_short_stack(void **state)
{
    (void)state;
    routine = probes_large_frame;
    assert_walked(call_routine, false, 0.5);
    routine = calls_realigned;
    assert_walked(call_routine, false, 0.5);
    routine = hides_stack_pointer;
    struct stepping_result result = step_through(walker, false, call_routine);
    assert_int_equal(result.wrong, 0);
    assert_true(result.whole < result.walks);
}

int main(void)
{
    const char *error;
    if (!(walker = walker_create(&error)))
        return fputs(error, stderr), 1;
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)('a' + rand_r(&seed) % 5 * (rand_r(&seed) % 6));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hidden_tables_cause_no_wrong_caller),
        cmocka_unit_test(assembly_in_real_libraries_has_its_callers),
        cmocka_unit_test(tricks_of_assembly_are_followed),
        cmocka_unit_test(doubt_gives_a_short_stack),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    walker_destroy(walker);
    return failures;
}
