/* A process to attach to. It sets its scenario up, says "ready", and goes on at SIGUSR1. */
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* `used` keeps the compiler from making a clone under another name. */
#define NAMED __attribute__((noinline, used))
#define BURNER(name)                                                                               \
    NAMED static void *name(void *unused)                                                          \
    {                                                                                              \
        burn(100);                                                                                 \
        sink += __LINE__;                                                                          \
        return unused;                                                                             \
    }

static volatile long sink;
static char **arguments;
static int gate[2];

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

NAMED static void burn(double milliseconds)
{
    for (double end = cpu_ms() + milliseconds; cpu_ms() < end;)
        for (int i = 0; i < 200000; i++)
            sink += i;
}

static void await_start(void)
{
    sigset_t start;
    sigemptyset(&start);
    sigaddset(&start, SIGUSR1);
    puts("ready");
    fflush(stdout);
    sigwait(&start, &(int){0});
}

static pthread_t start_thread(void *(*function)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) != 0)
        abort();
    return thread;
}

BURNER(in_old_thread)
BURNER(in_old_child)
BURNER(in_new_thread)
BURNER(in_new_child)
BURNER(after_exec)

static void pass_gate(void)
{
    if (read(gate[0], &(char){0}, 1) != 1)
        abort();
}

static void *old_thread(void *unused)
{
    pass_gate();
    return in_old_thread(unused);
}

static void call_plugin(void)
{
    void *plugin = dlopen(arguments[2], RTLD_NOW);
    void (*call)(void (*)(double)) = dlsym(plugin, "in_plugin");
    call(burn);
}

static void tree(void)
{
    if (fork() == 0) {
        pass_gate();
        in_old_child(NULL);
        _exit(0);
    }
    pthread_t old = start_thread(old_thread);
    await_start();
    sink = write(gate[1], "go", 2);
    pthread_join(start_thread(in_new_thread), NULL);
    if (fork() == 0) {
        in_new_child(NULL);
        execl(arguments[0], arguments[0], "executed", NULL);
    }
    call_plugin();
    pthread_join(old, NULL);
    while (wait(NULL) > 0)
        continue;
}

static void executed(void)
{
    after_exec(NULL);
}

static void busy(void)
{
    await_start();
    burn(strtod(arguments[2], NULL));
}

static void *spin_for_ever(void *unused)
{
    burn(1e9);
    return unused;
}

/* Prints how many of its waits were cut short. */
static void fragile(void)
{
    start_thread(spin_for_ever);
    await_start();
    int interrupted = 0;
    for (int i = 0; i < 300; i++) {
        burn(0.3);
        interrupted += poll(NULL, 0, 1) != 0;
    }
    printf("%d interrupted\n", interrupted);
    await_start();
}

NAMED static void descend(int levels, size_t frame_bytes, double milliseconds)
{
    char frame[frame_bytes];
    memset(frame, levels, frame_bytes);
    if (levels > 1)
        descend(levels - 1, frame_bytes, milliseconds);
    else
        burn(milliseconds);
    sink += *(volatile char *)frame;
}

NAMED static void with_untouched_buffer(void)
{
    volatile char buffer[40000];
    buffer[0] = 1;
    burn(400);
    sink += buffer[0];
}

static void depths(void)
{
    await_start();
    descend(2, 16, 200);
    descend(128, 256, 600);
    descend(50, 2048, 100);
}

static void untouched(void)
{
    await_start();
    with_untouched_buffer();
}

NAMED static void copy_zeros(void)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (double end = cpu_ms() + 200; cpu_ms() < end;)
        sink += read(zeros, buffer, sizeof buffer);
}

static void kernel(void)
{
    await_start();
    in_new_thread(NULL);
    copy_zeros();
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

NAMED static void *never_gets_lock(void *unused)
{
    pthread_mutex_lock(&lock);
    return unused;
}

NAMED static void *never_gets_input(void *unused)
{
    pass_gate();
    return unused;
}

NAMED static void *never_wakes(void *unused)
{
    sink += sleep(1000);
    return unused;
}

NAMED static void nap(void)
{
    sink += usleep(300);
}

static double wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void waits(void)
{
    pthread_mutex_lock(&lock);
    start_thread(never_gets_lock);
    start_thread(never_gets_input);
    start_thread(never_wakes);
    await_start();
    double napped_ms = 0;
    for (int i = 0; i < 500; i++) {
        double start_ms = wall_ms();
        nap();
        napped_ms += wall_ms() - start_ms;
        burn(0.2);
    }
    printf("%f\n", napped_ms);
}

NAMED static void touch(size_t pages)
{
    char *memory =
        mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * 4096, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        ((volatile char *)memory)[i * 4096] = 1; /* faults */
    munmap(memory, pages * 4096);
}

NAMED static void touch_few(void)
{
    touch(1009);
    sink++;
}

NAMED static void touch_many(void)
{
    touch(3027);
    sink++;
}

static void faults(void)
{
    await_start();
    for (int i = 0; i < 30; i++) {
        touch_few();
        touch_many();
    }
}

NAMED static void *briefly(void *unused)
{
    burn(1.5);
    sink++;
    return unused;
}

static void short_threads(void)
{
    await_start();
    for (int i = 0; i < 600; i++)
        pthread_join(start_thread(briefly), NULL);
}

static void *keep_starting_threads(void *unused)
{
    for (;;)
        pthread_join(start_thread(briefly), NULL);
    return unused;
}

/* Threads that start while sprof is setting its events. */
static void crowd(void)
{
    for (int i = 0; i < 1000; i++)
        start_thread(i % 500 ? never_wakes : keep_starting_threads);
    await_start();
}

static void in_library(void)
{
    void *plugin = dlopen(arguments[2], RTLD_NOW);
    void (*call)(void (*)(double)) = dlsym(plugin, "in_plugin");
    await_start();
    call(burn);
}

static void cut_library(double milliseconds)
{
    sink = truncate(arguments[2], 0);
    burn(milliseconds);
    _exit(0);
}

static void cut_while_called(void)
{
    void (*call)(void (*)(double)) = dlsym(dlopen(arguments[2], RTLD_NOW), "in_plugin");
    await_start();
    call(cut_library);
}

/* Runs generated code. The test writes its perf map. */
static void generated(void)
{
    /* mov $200000000, %ecx; dec %ecx; jnz back; ret */
    static const unsigned char loop[] = {0xb9, 0x00, 0xc2, 0xeb, 0x0b,
                                         0xff, 0xc9, 0x75, 0xfc, 0xc3};
    void *code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(code, loop, sizeof loop);
    await_start();
    ((void (*)(void))code)();
    in_new_thread(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"tree", tree},
        {"executed", executed},
        {"busy", busy},
        {"fragile", fragile},
        {"depths", depths},
        {"untouched", untouched},
        {"kernel", kernel},
        {"waits", waits},
        {"faults", faults},
        {"short-threads", short_threads},
        {"crowd", crowd},
        {"library", in_library},
        {"cut-library", cut_while_called},
        {"generated", generated},
    };
    sigset_t start;
    sigemptyset(&start);
    sigaddset(&start, SIGUSR1);
    sigprocmask(SIG_BLOCK, &start, NULL);
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0 && pipe(gate) == 0) {
            scenarios[i].run();
            return 0;
        }
    return 2;
}
