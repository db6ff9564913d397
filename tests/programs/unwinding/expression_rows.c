/* Runs through 8,000 rows that describe the frame by an expression: more than are cached. */
#include <time.h>

void many_rows(void);

/* clang-format off */
__asm__(".pushsection .text\n.type many_rows, @function\nmany_rows:\n"
        ".rept 8000\n"
        ".cfi_startproc\n"
        ".cfi_escape 0x0f, 2, 0x77, 8\n" /* the frame ends at rsp + 8 */
        ".rept 16\nimul %rax, %rax\n.endr\n"
        ".cfi_endproc\n"
        ".endr\n"
        /* Without the rows, nothing shows where the return address is. */
        ".cfi_startproc\nmovq %rsp, %xmm0\nmovq %xmm0, %rsp\nret\n.cfi_endproc\n"
        ".size many_rows, . - many_rows\n.popsection");
/* clang-format on */

int main(void)
{
    while (clock() < CLOCKS_PER_SEC)
        many_rows();
    return 0;
}
