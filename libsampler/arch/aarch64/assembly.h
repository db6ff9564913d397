#pragma once

/* Defines a hidden function. The hint is `bti c`. */
#define FUNCTION(name, body)                                                                       \
    __asm__(".pushsection .text\n.balign 4\n.globl " #name "\n.hidden " #name "\n.type " #name     \
            ", %function\n" #name ":\n.cfi_startproc\nhint 34\n" body ".cfi_endproc\n.size " #name \
            ", . - " #name "\n.popsection")
