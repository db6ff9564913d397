/* Programs whose use of the heap is known exactly. The first argument names one. */
#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <pwd.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static void
#define MIB ((size_t)1 << 20)

static void *volatile kept;
static long amount;

static void check(int condition)
{
    if (!condition)
        abort();
}

static void *keep(void *block)
{
    return kept = block;
}

static void drop(void *block)
{
    keep(block);
    free(kept);
}

/* Each leaks one block, and frees another of the same size. */
#define RELATIVE(name, call)                                                                       \
    SITE by_##name(void)                                                                           \
    {                                                                                              \
        keep(call);                                                                                \
        drop(call);                                                                                \
    }

static void *aligned(size_t size)
{
    void *block;
    return posix_memalign(&block, 64, size) == 0 ? block : NULL;
}

static const char *volatile text = "twelve bytes";
static void *volatile nothing;

RELATIVE(malloc, malloc(101))
RELATIVE(calloc, calloc(2, 51))
RELATIVE(realloc, realloc(nothing, 103))
RELATIVE(reallocarray, reallocarray(nothing, 8, 13))
RELATIVE(posix_memalign, aligned(105))
RELATIVE(aligned_alloc, aligned_alloc(64, 128))
RELATIVE(memalign, memalign(64, 107))
RELATIVE(valloc, valloc(108))
RELATIVE(strdup, strdup(text))
RELATIVE(strndup, strndup(text, 6))

SITE grown(void)
{
    keep(malloc(10));
    keep(realloc(kept, 5000));
}

SITE failed_to_grow(void)
{
    keep(malloc(77));
    volatile size_t too_much = SIZE_MAX / 2;
    check(!realloc(kept, too_much) && !malloc(too_much));
}

SITE relatives(void)
{
    by_malloc(), by_calloc(), by_realloc(), by_reallocarray(), by_posix_memalign();
    by_aligned_alloc(), by_memalign(), by_valloc(), by_strdup(), by_strndup();
    grown(), failed_to_grow();
    keep(NULL);
}

#define CHURN(name, size, count)                                                                   \
    SITE name(void)                                                                                \
    {                                                                                              \
        for (long i = 0; i < (count); i++)                                                         \
            drop(malloc(size));                                                                    \
    }
CHURN(churn_tiny, 24, 8000000)
CHURN(churn_small, 1000, 400000)
CHURN(churn_middling, 400000, 1000)
CHURN(churn_large, 20 * MIB, 20)
CHURN(churn, 100, amount)

SITE leak(void)
{
    for (int i = 0; i < 50000; i++)
        keep(malloc(4096));
}

SITE hold_for_a_while(void)
{
    static void *blocks[3000];
    for (int i = 0; i < 3000; i++)
        blocks[i] = keep(malloc(100000));
    for (int i = 0; i < 3000; i++)
        free(blocks[i]);
}

SITE sizes(void)
{
    churn_tiny(), churn_small(), hold_for_a_while(), churn_middling(), leak(), churn_large();
    keep(NULL);
}

/* 1,000 blocks of 4,000 bytes are live all the time, and none for long. */
SITE steady(void)
{
    static void *ring[1000];
    for (int i = 0; i < 300000; i++) {
        free(ring[i % 1000]);
        ring[i % 1000] = keep(malloc(4000));
    }
    for (int i = 0; i < 1000; i++)
        free(ring[i]);
}

enum { PRODUCERS = 4, PRODUCTS = 5000 };
static void *products[PRODUCERS][PRODUCTS];

static void *produce(void *list)
{
    pthread_setname_np(pthread_self(), "producer");
    for (int i = 0; i < PRODUCTS; i++)
        ((void **)list)[i] = keep(malloc(200));
    return NULL;
}

SITE threads(void)
{
    pthread_t producers[PRODUCERS];
    for (int i = 0; i < PRODUCERS; i++)
        pthread_create(&producers[i], NULL, produce, products[i]);
    for (int i = 0; i < PRODUCERS; i++) {
        pthread_join(producers[i], NULL);
        for (int n = 1; n < PRODUCTS; n++)
            free(products[i][n]);
    }
}

static void *serve_request(void *unused)
{
    drop(malloc(300));
    return unused;
}

SITE thread_for_each_request(void)
{
    for (long i = 0; i < amount; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve_request, NULL);
        pthread_join(thread, NULL);
    }
}

#define LEAK(name, size)                                                                           \
    SITE name(void)                                                                                \
    {                                                                                              \
        keep(malloc(size));                                                                        \
    }
LEAK(in_parent, 1111)
LEAK(in_child, 2222)
LEAK(before_exec, 3333)
LEAK(after_exec, 4444)
LEAK(freed_at_exit, 5555)
LEAK(for_request, 1000)
LEAK(at_start, 50000)

SITE processes(void)
{
    in_parent();
    if (fork() == 0) {
        free(kept);
        in_child();
        exit(0);
    }
    if (fork() == 0) {
        before_exec();
        execle("/proc/self/exe", "scenes", "after_exec", NULL, (char *[]){NULL});
    }
    while (wait(NULL) > 0) {
    }
}

static char *map(size_t size, int protection, int flags)
{
    return keep(mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
}

SITE map_and_trim(void)
{
    char *start = map(10 * MIB, PROT_READ | PROT_WRITE, 0);
    munmap(start + 2 * MIB, 3 * MIB);
    check(munmap(start + 1, MIB) != 0);
}

SITE map_and_grow(void)
{
    char *start = map(MIB, PROT_READ | PROT_WRITE, 0);
    check(mremap(start, MIB, 2 * MIB, -1) == MAP_FAILED);
    keep(mremap(start, MIB, 4 * MIB, MREMAP_MAYMOVE));
}

SITE reserve(void)
{
    map(1024 * MIB, PROT_NONE, 0);
    map(1024 * MIB, PROT_READ | PROT_WRITE, MAP_NORESERVE);
}

LEAK(large_block, 64 * MIB)

SITE mappings(void)
{
    map_and_trim(), map_and_grow(), reserve(), large_block();
    keep(NULL);
}

static void *for_exit;

__attribute__((destructor)) static void clean_up(void)
{
    free(for_exit);
}

SITE tidy(void)
{
    freed_at_exit();
    for_exit = kept;
    setlocale(LC_ALL, "");
    setenv("SOME_NAME", "some value", 1);
    printf("%s %s\n", getpwuid(0)->pw_name, ctime(&(time_t){0}));
    pthread_t thread;
    pthread_create(&thread, NULL, serve_request, NULL);
    pthread_join(thread, NULL);
}

SITE killed(void)
{
    in_parent();
    raise((int)amount);
}

/* Leaks 100 blocks for each line that it reads, and answers. */
SITE service(void)
{
    at_start();
    for (char line[16]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        for (int i = 0; i < 100; i++)
            for_request();
        puts("done");
    }
}

SITE state_kept(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    const int trapped = feenableexcept(FE_ALL_EXCEPT) == -1 ? 0 : FE_ALL_EXCEPT; /* seldom on Arm */
    for (int i = 0; i < 200000; i++) {
        errno = EDOM;
        drop(malloc(1 + i % 1000));
        check(*(volatile int *)&errno == EDOM);
    }
    check(!fetestexcept(FE_ALL_EXCEPT) && fedisableexcept(FE_ALL_EXCEPT) == trapped);
}

/* Nothing has been walked yet, and the stack has no guard. */
SITE short_stack(void)
{
    static char memory[64 << 10];
    const size_t room = 6 << 10, below = sizeof memory - room;
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory + below, .ss_size = room};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, in_child, 0);
    swapcontext(&caller, &coroutine);
    for (size_t i = 0; i < below; i++)
        check(!memory[i]);
}

static sigjmp_buf landing;

static void jump_away(int signal)
{
    siglongjmp(landing, signal);
}

static void *map_for_a_while(void *unused)
{
    for (int i = 0; i < 20000; i++)
        munmap(map(1, PROT_WRITE, 0), 1);
    return unused;
}

/* A handler may leave mmap in this way, at any moment. The other thread must still finish. */
SITE jumps_away(void)
{
    static pthread_t other;
    static volatile int jumps;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_create(&other, NULL, map_for_a_while, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    signal(SIGALRM, jump_away);
    sigsetjmp(landing, 1);
    if (jumps++ < 200)
        for (ualarm(100, 0);;)
            munmap(map(1, PROT_WRITE, 0), 1);
    pthread_join(other, NULL);
}

/* Libraries find an allocator's own interface in this way. */
extern void sdallocx(void *block, size_t size, int flags) __attribute__((weak));

SITE sized_free(void)
{
    keep(malloc(900));
    if (sdallocx)
        sdallocx(kept, 900, 0);
    printf("%d\n", sdallocx != NULL);
}

int main(int argc, char **argv)
{
#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        SCENE(relatives), SCENE(sizes),       SCENE(steady),     SCENE(threads),
        SCENE(processes), SCENE(after_exec),  SCENE(mappings),   SCENE(tidy),
        SCENE(killed),    SCENE(service),     SCENE(state_kept), SCENE(sized_free),
        SCENE(churn),     SCENE(short_stack), SCENE(jumps_away), SCENE(thread_for_each_request)};
    amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
