/* Stacks that are hard to walk, or that leave little room for a signal. */
#include "scenario.h"
#include <limits.h>
#include <sys/mman.h>
#include <ucontext.h>

#define FUNCTION(name, body)                                                                       \
    void name(long turns);                                                                         \
    __asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ":\n" body               \
            ".size " #name ", . - " #name "\n")

/* clang-format off */
#ifdef __aarch64__
#define SPIN "1: subs x0, x0, 1\n b.ne 1b\n"
FUNCTION(wild_table, ".cfi_startproc\n.cfi_def_cfa x0, 16\n.cfi_offset x30, -8\n" SPIN
         "ret\n.cfi_endproc\n");
FUNCTION(misplaced_return,
         ".cfi_startproc\nmov x1, 0x1234\nstp x1, x1, [sp, -16]!\n.cfi_def_cfa_offset 16\n"
         ".cfi_offset x30, -8\n" SPIN "add sp, sp, 16\nret\n.cfi_endproc\n");
FUNCTION(looping_table,
         ".cfi_startproc\n.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff\n" SPIN "ret\n.cfi_endproc\n");
FUNCTION(no_table, "mov x1, sp\nfmov d0, x1\nand sp, x1, -64\n" SPIN "fmov x1, d0\nmov sp, x1\nret\n");
FUNCTION(leaf_without_table, SPIN "ret\n");
FUNCTION(frame_pointer_only, "stp x29, x30, [sp, -48]!\nmov x29, sp\nmov x30, 0\nsub sp, sp, 32\n" SPIN
         "mov sp, x29\nldp x29, x30, [sp], 48\nret\n");
FUNCTION(based_on_rbx,
         ".cfi_startproc\nstp x19, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x19, -16\n"
         ".cfi_offset x30, -8\nmov x19, sp\n.cfi_def_cfa_register x19\nsub sp, sp, 64\n"
         "bl descend_thrice\nmov sp, x19\nldp x19, x30, [sp], 16\n.cfi_def_cfa sp, 0\n"
         ".cfi_restore x19\n.cfi_restore x30\nret\n.cfi_endproc\n");
#else
#define SPIN "1: dec %rdi\n jnz 1b\n"
FUNCTION(wild_table, ".cfi_startproc\n.cfi_def_cfa %rdi, 8\n" SPIN "ret\n.cfi_endproc\n");
FUNCTION(misplaced_return,
         ".cfi_startproc\n.cfi_def_cfa_offset 16\npush $0x1234\npush $0\n" SPIN
         "add $16, %rsp\nret\n.cfi_endproc\n");
/* Its frame's end is an expression that jumps back onto itself. */
FUNCTION(looping_table,
         ".cfi_startproc\n.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff\n" SPIN "ret\n.cfi_endproc\n");
/* Nothing in its code shows where its frame ends. */
FUNCTION(no_table, "push %rbp\nmovq %rsp, %xmm0\nand $-64, %rsp\nlea 1(%rsp), %rbp\n" SPIN
         "movq %xmm0, %rsp\npop %rbp\nret\n");
FUNCTION(leaf_without_table, SPIN "ret\n");
FUNCTION(frame_pointer_only, "push %rbp\nmov %rsp, %rbp\nsub $32, %rsp\n" SPIN "leave\nret\n");
/* Its frame is described by rbx, which the functions that it calls save and reuse. */
FUNCTION(based_on_rbx,
         ".cfi_startproc\npush %rbx\n.cfi_def_cfa_offset 16\n.cfi_offset %rbx, -16\n"
         "mov %rsp, %rbx\n.cfi_def_cfa_register %rbx\nsub $64, %rsp\ncall descend_thrice\n"
         "mov %rbx, %rsp\npop %rbx\n.cfi_def_cfa %rsp, 8\nret\n.cfi_endproc\n");
#endif
/* clang-format on */

NOINLINE static void keep_calling(void (*function)(long))
{
    int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 100 * MS;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
        function(1000000);
}

SCENARIO(bad_tables)
{
    keep_calling(wild_table);
    keep_calling(misplaced_return);
    keep_calling(looping_table);
    keep_calling(no_table);
}

SCENARIO(no_tables)
{
    for (int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
         clock_ns(CLOCK_THREAD_CPUTIME_ID) - start < 100 * MS;)
        leaf_without_table(1000000);
    keep_calling(frame_pointer_only);
}

SCENARIO(jit)
{
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, no_table, 48);
    __builtin___clear_cache(code, (char *)code + 48);
    keep_calling(code);
}

SCENARIO(stubs)
{
    static const char *volatile text = "";
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 300 * MS)
        for (int i = 0; i < 100000; i++)
            REQUIRE(strlen(text) == 0);
}

NOINLINE static void read_clocks(void)
{
    for (int i = 0; i < 10000; i++)
        clock_ns(CLOCK_MONOTONIC);
}

SCENARIO(vdso)
{
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 200 * MS)
        read_clocks();
}

NOINLINE static int descend(int depth)
{
    volatile int kept = depth;
    if (depth > 1)
        descend(depth - 1);
    else
        work(100 * MS);
    return kept;
}

SCENARIO(deep)
{
    descend((int)strtol(arguments[2], NULL, 10));
}

int descend_thrice(void)
{
    return descend(3);
}

SCENARIO(based_on_rbx)
{
    based_on_rbx(0);
}

/* Over-aligned and of variable size, so that the compiler describes it with expressions. */
NOINLINE static int realigned(int size)
{
    volatile char aligned[64] __attribute__((aligned(256))) = {0}, variable[size];
    variable[0] = 1;
    work(100 * MS);
    return aligned[0] + variable[0];
}

SCENARIO(realigned)
{
    REQUIRE(realigned(getpid() % 7 + 1) == 1);
}

static void work_in_handler(int signal)
{
    work(100 * MS + signal);
    __asm__ volatile("");
}

NOINLINE static void interrupted(void)
{
    REQUIRE(raise(SIGUSR1) == 0);
}

SCENARIO(signal_handler)
{
    handle(SIGUSR1, work_in_handler, 0);
    interrupted();
}

static void *guarded(size_t size)
{
    size_t page = getpagesize();
    char *guard = mmap(NULL, size + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(guard + page, size, PROT_READ | PROT_WRITE) == 0);
    return guard + page;
}

static ucontext_t outside, inside;

static void coroutine(void)
{
    for (;;) {
        work(MS);
        swapcontext(&inside, &outside);
    }
}

/* The kernel's frame for a signal would not fit on this coroutine's stack. */
SCENARIO(coroutine)
{
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = guarded(4096), .ss_size = 1024};
    makecontext(&inside, coroutine, 0);
    for (int i = 0; i < 100; i++)
        swapcontext(&outside, &inside);
}

static void *work_on_the_last_kilobyte(void *unused)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    volatile char filler[(char *)&size - (char *)bottom - 1024];
    filler[0] = 0;
    work(100 * MS + filler[0]);
    __asm__ volatile("");
    return unused;
}

SCENARIO(least_thread_stack)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    REQUIRE(pthread_create(&thread, &attributes, work_on_the_last_kilobyte, NULL) == 0);
    pthread_join(thread, NULL);
}

static char *handler_frame;

static void note_frame(int signal)
{
    handler_frame = __builtin_frame_address(0);
    work(signal == SIGUSR2 ? 50 * MS : 0);
}

/* An alternate stack with room for one signal and a little more. */
SCENARIO(least_signal_stack)
{
    stack_t stack = {.ss_sp = guarded(1 << 16), .ss_size = 1 << 16}, before;
    REQUIRE(sigaltstack(&stack, &before) == 0 && before.ss_flags == SS_DISABLE);
    struct sigaction action = {.sa_handler = note_frame, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    raise(SIGUSR1);
    stack.ss_size = (char *)stack.ss_sp + stack.ss_size - handler_frame + 1024;
    REQUIRE(sigaltstack(&stack, NULL) == 0);
    raise(SIGUSR2);
    work(100 * MS);
}

#ifdef __aarch64__
enum { LEAST_ACCEPTED = 5120 };
#else
enum { LEAST_ACCEPTED = 2048 };
#endif

/* The kernel accepts this size, though no signal's frame fits in it. */
SCENARIO(useless_signal_stack)
{
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = guarded(8192), .ss_size = LEAST_ACCEPTED}, NULL) == 0);
    work(100 * MS);
}
