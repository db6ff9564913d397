#include "arch/abi.h"
#include "tests/unit/support/seccomp_oracle.h"

#include <errno.h>
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(result) BPF_STMT(BPF_RET | BPF_K, result)
#define IF(test, value, result) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), RETURN(result)
#define VERDICT(code, number, argument)                                                            \
    worst_verdict(&(struct sock_fprog){G_N_ELEMENTS(code), code}, number, argument)

static void a_list_of_calls_is_read_exactly(G_GNUC_UNUSED void **state)
{
    struct sock_filter code[] = {LOAD(arch),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_AUDIT_ARCH, 1, 0),
                                 RETURN(SECCOMP_RET_KILL_PROCESS),
                                 LOAD(nr),
                                 IF(BPF_JEQ, 1, SECCOMP_RET_LOG),
                                 IF(BPF_JEQ, 2, SECCOMP_RET_ERRNO | EPERM),
                                 IF(BPF_JEQ, 3, SECCOMP_RET_USER_NOTIF),
                                 IF(BPF_JGT, 100, SECCOMP_RET_TRAP),
                                 RETURN(SECCOMP_RET_ALLOW)};
    assert_int_equal(VERDICT(code, 1, NULL), VERDICT_ALLOWED);
    assert_int_equal(VERDICT(code, 2, NULL), VERDICT_REFUSED);
    assert_int_equal(VERDICT(code, 3, NULL), VERDICT_PUNISHED);
    assert_int_equal(VERDICT(code, 100, NULL), VERDICT_ALLOWED);
    assert_int_equal(VERDICT(code, 101, NULL), VERDICT_PUNISHED);
}

static void an_unknown_argument_may_be_anything(G_GNUC_UNUSED void **state)
{
    struct sock_filter code[] = {LOAD(args), IF(BPF_JEQ, 35, SECCOMP_RET_KILL_THREAD),
                                 RETURN(SECCOMP_RET_ALLOW)};
    assert_int_equal(VERDICT(code, 0, NULL), VERDICT_PUNISHED);
    assert_int_equal(VERDICT(code, 0, &(uint64_t){35}), VERDICT_PUNISHED);
    assert_int_equal(VERDICT(code, 0, &(uint64_t){16}), VERDICT_ALLOWED);
}

static struct sock_filter random_instruction(GRand *random)
{
    static const uint16_t codes[] = {
        BPF_LD | BPF_W | BPF_ABS,  BPF_LD | BPF_W | BPF_ABS,  BPF_LD | BPF_IMM,
        BPF_LD | BPF_MEM,          BPF_LDX | BPF_IMM,         BPF_ST,
        BPF_MISC | BPF_TAX,        BPF_MISC | BPF_TXA,        BPF_ALU | BPF_ADD,
        BPF_ALU | BPF_AND | BPF_K, BPF_JMP | BPF_JA,          BPF_JMP | BPF_JEQ | BPF_K,
        BPF_JMP | BPF_JGT | BPF_K, BPF_JMP | BPF_JGE | BPF_K, BPF_JMP | BPF_JSET | BPF_K,
        BPF_JMP | BPF_JEQ | BPF_X};
    uint16_t code = codes[g_rand_int_range(random, 0, G_N_ELEMENTS(codes))];
    uint32_t k = g_rand_int_range(random, 0, 4);
    if (code == (BPF_LD | BPF_W | BPF_ABS))
        k = g_rand_boolean(random) ? 0 : 4 * g_rand_int_range(random, 0, 8);
    return (struct sock_filter){code, g_rand_int_range(random, 0, 4),
                                g_rand_int_range(random, 0, 4), k};
}

static void no_run_ends_worse_than_was_foreseen(G_GNUC_UNUSED void **state)
{
    enum { BODY = 8, FILTERS = 20000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int foreseen_counts[VERDICT_PUNISHED + 1] = {0};
    for (int round = 0; round < FILTERS; round++) {
        struct sock_filter code[] = {[BODY] = RETURN(SECCOMP_RET_ALLOW),
                                     RETURN(SECCOMP_RET_KILL_PROCESS),
                                     RETURN(SECCOMP_RET_ERRNO),
                                     BPF_STMT(BPF_RET | BPF_A, 0)};
        for (int i = 0; i < BODY; i++)
            code[i] = random_instruction(random);
        struct seccomp_data call = {.nr = round % 4, .arch = OWN_AUDIT_ARCH};
        const uint64_t first = call.args[0] = g_rand_int_range(random, 0, 4);
        call.args[1] = g_rand_int_range(random, 0, 4);
        enum verdict real, foreseen = VERDICT(code, call.nr, &first);
        assert_true(seccomp_run(&(struct sock_fprog){G_N_ELEMENTS(code), code}, &call, &real));
        assert_true(real <= foreseen && foreseen <= VERDICT(code, call.nr, NULL));
        foreseen_counts[foreseen]++;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(foreseen_counts); i++)
        assert_true(foreseen_counts[i] > FILTERS / 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_of_calls_is_read_exactly),
        cmocka_unit_test(an_unknown_argument_may_be_anything),
        cmocka_unit_test(no_run_ends_worse_than_was_foreseen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
