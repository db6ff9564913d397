/* Uses the very libunwind that the sampler does, after taking the lowest descriptors. */
#include "scenario.h"
#include <libunwind.h>

/* A frame without a table makes libunwind check its reads. */
void call_without_table(void (*function)(void));
__asm__(".text\n.globl call_without_table\ncall_without_table:\n"
        "push %rbp\nmov %rsp, %rbp\ncall *%rdi\npop %rbp\nret\n");

static void walk(void)
{
    unw_context_t context;
    unw_cursor_t cursor;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    while (unw_step(&cursor) > 0) {
    }
}

SCENARIO(walk)
{
    int mine[2];
    char text[16];
    REQUIRE(pipe(mine) == 0 && write(mine[1], "mine", 4) == 4);
    call_without_table(walk);
    REQUIRE(read(mine[0], text, sizeof text) == 4 && memcmp(text, "mine", 4) == 0);
    work(50 * MS);
}
