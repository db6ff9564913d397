#include "view/names/kernel_names.h"

#include "view/names/word_lists.h"

bool kernel_name_dispatches(const char *name)
{
    /* clang-format off */
    static const char *const prefixes[] = {
        /* System calls */
        "entry_SYSCALL", "do_syscall_", "x64_sys_", "arm64_sys_", "el0", "do_el0_", "invoke_syscall",
        "do_sys_", "se_sys_", "sys_", "ksys_", "syscall_exit_", "exit_to_user_mode",
        /* Files and sockets */
        "vfs_", "new_sync_", "do_iter_", "do_readv", "do_writev", "do_preadv", "do_pwritev",
        "sock_read_iter", "sock_write_iter", "sock_sendmsg", "sock_recvmsg", "inet_sendmsg",
        "inet_recvmsg", "inet6_sendmsg", "inet6_recvmsg",
        /* Waits */
        "do_futex", "common_nsleep",
        /* Faults and interrupts */
        "asm_", "exc_", "sysvec_", "irqentry_", "do_user_addr_fault", "handle_mm_fault",
        "handle_pte_fault", "do_mem_abort", "do_translation_fault", "do_page_fault", NULL};
    /* clang-format on */
    return starts_with_any(name + strspn(name, "_"), prefixes);
}
