/* A library with a system call whose number is gone by the time that it fails. */
__asm__(".text\n.globl any_call\n.type any_call, @function\nany_call:\n"
        "mov %rdi, %rax\nmov %rsi, %rdi\nmov %rdx, %rsi\nsyscall\nret");
