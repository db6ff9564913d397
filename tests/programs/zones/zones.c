/* Zones in every shape. The first argument names the case. */
#define SPROF_ENABLE_ZONES
#include "timing.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sprof.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static void repeat_zone(const char *name, int count)
{
    for (int i = 0; i < count; i++) {
        SPROF_ZONE(name);
    }
}

static int leaves_early(int number)
{
    SPROF_FUNCTION();
    if (number % 2)
        return 1;
    SPROF_ZONE("even");
    pass_time(20000);
    return 0;
}

static void nested(void)
{
    SPROF_ZONE("outer");
    errno = EDOM;
    for (int i = 0; i < 100; i++)
        leaves_early(i);
    CHECK(errno == EDOM);
}

/* Prints bounds for each zone's start and end, by the kernel's clock. */
static void bracketed(void)
{
    for (int i = 0; i < 300; i++) {
        uint64_t before_ns = wall_ns(), inside_ns;
        {
            SPROF_ZONE("bracketed");
            uint64_t start_ns = wall_ns();
            if (i % 100 == 0)
                usleep(30000);
            pass_time(UINT64_C(1) << i % 21);
            inside_ns = wall_ns() - start_ns;
        }
        printf("%" PRIu64 " %" PRIu64 "\n", inside_ns, wall_ns() - before_ns);
    }
}

static void spread(void)
{
    srand48(1);
    for (int i = 0; i < 5000; i++) {
        SPROF_ZONE("spread");
        pass_time((lrand48() % 1000) << (lrand48() % 8));
    }
}

static void many(void)
{
    for (int i = 0; i < 3000000; i++) {
        SPROF_ZONE("many");
    }
    SPROF_ZONE("late");
    pass_time(2 * MILLISECOND);
}

static void *serve(void *number)
{
    pthread_setname_np(pthread_self(), number ? "slow" : "usual");
    SPROF_ZONE("request");
    pass_time(number ? 500000 : 0);
    return NULL;
}

/* Uses up the budget for events, and prints how long each of many short timings took at least. */
static void late_outliers(void)
{
    repeat_zone("filler", 130000);
    for (uint64_t i = 0; i < 300000; i++) {
        uint64_t least_ns = i % 1000 == 999 ? 20000 + i * 7919 % 300000 : 0;
        {
            SPROF_ZONE("request");
            pass_time(least_ns);
        }
        if (least_ns)
            printf("%" PRIu64 "\n", least_ns);
    }
}

static void late_thread(void)
{
    repeat_zone("filler", 130000);
    for (intptr_t i = 0; i < 4400; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, serve, (void *)(intptr_t)(i == 4300)) == 0);
        pthread_join(thread, NULL);
    }
}

static void endless(void)
{
    for (uint64_t end_ns = wall_ns() + 500 * MILLISECOND, count = 1;; count++) {
        SPROF_ZONE("endless");
        if (wall_ns() > end_ns) {
            printf("%" PRIu64 "\n", count);
            return;
        }
    }
}

static void *work(void *name)
{
    sprof_name_thread(name);
    repeat_zone("shared", 1000 * strlen(name));
    return NULL;
}

static void threads(void)
{
    char *names[] = {"a", "bb", "ccc"};
    pthread_t workers[3];
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&workers[i], NULL, work, names[i]) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
}

static void *work_briefly(void *unused)
{
    SPROF_ZONE_BEGIN("never ended");
    repeat_zone("brief", 3);
    return unused;
}

static void churn(void)
{
    for (int i = 0; i < 6000; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, work_briefly, NULL) == 0);
        pthread_join(thread, NULL);
    }
}

static void dive(int depth)
{
    SPROF_FUNCTION();
    if (depth > 1)
        dive(depth - 1);
}

/* Twelve names that call each other in every order. */
static void tangle(int depth)
{
    char name[] = {(char)('a' + lrand48() % 12), 0};
    SPROF_ZONE(name);
    for (int i = 0; depth > 1 && i < 2; i++)
        tangle(depth - 1);
}

static void recursion(void)
{
    SPROF_ZONE("all");
    dive(20000);
    tangle(17);
}

static void open_frame(void)
{
    SPROF_FUNCTION();
    SPROF_ZONE_BEGIN("frame");
}

static void pairs(void)
{
    SPROF_ZONE("all");
    SPROF_ZONE_END("never begun");
    for (int i = 0; i < 10; i++) {
        open_frame();
        SPROF_ZONE_BEGIN("overlap");
        pass_time(100000);
        SPROF_ZONE_END("frame");
        pass_time(100000);
        SPROF_ZONE_END("overlap");
        SPROF_ZONE_END("overlap");
    }
}

static jmp_buf escape;

static NOINLINE void jump_out(void)
{
    SPROF_ZONE("jumped out of");
    longjmp(escape, 1);
}

static NOINLINE void catch_jump(void)
{
    SPROF_FUNCTION();
    if (!setjmp(escape))
        jump_out();
}

static void jumps(void)
{
    for (int i = 0; i < 100; i++)
        catch_jump();
    burn(50 * MILLISECOND);
}

static ucontext_t scheduler, fiber;

static void run_fiber(void)
{
    SPROF_FUNCTION();
    swapcontext(&fiber, &scheduler);
}

static void fibers(void)
{
    static char stack[1 << 16];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, run_fiber, 0);
    for (int i = 0; i < 2; i++) {
        SPROF_ZONE("slice");
        swapcontext(&scheduler, &fiber);
    }
}

static volatile sig_atomic_t alarms;

static void on_alarm(int signal)
{
    (void)signal;
    SPROF_FUNCTION();
    alarms++;
}

static void signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    int count = 0;
    for (; alarms < 300; count++) {
        SPROF_ZONE("interrupted");
    }
    signal(SIGALRM, SIG_IGN);
    printf("%d %d\n", count, alarms);
}

static void forks(void)
{
    repeat_zone("both", 5);
    SPROF_ZONE("across");
    pid_t child = fork();
    repeat_zone("both", child ? 10 : 100);
    if (child)
        CHECK(waitpid(child, NULL, 0) == child);
    else
        burn(50 * MILLISECOND);
}

static void killed(void)
{
    SPROF_ZONE("unfinished");
    repeat_zone("finished", 1234);
    raise(SIGKILL);
}

static void *zone_for_ever(void *begun)
{
    repeat_zone("for ever", 1);
    sem_post(begun);
    for (;;)
        repeat_zone("for ever", 1000);
    return NULL;
}

static void exit_in_zones(void)
{
    static sem_t begun;
    sem_init(&begun, 0, 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, zone_for_ever, &begun) == 0);
    CHECK(sem_wait(&begun) == 0);
    pass_time(20 * MILLISECOND);
}

static void names(void)
{
    const char *awkward[] = {"a,b",  "say \"hi\"", "=1+1",        "+x",   "-x", "@x", " =x",
                             "\t=x", "two\nlines", "\033[31mred", "\xff", "é",  "",   NULL};
    for (size_t i = 0; i < sizeof awkward / sizeof *awkward; i++)
        repeat_zone(awkward[i], 1);
    char longest[5000] = "";
    repeat_zone(memset(longest, 'x', sizeof longest - 1), 1);
}

static void many_names(void)
{
    for (int i = 0; i < 70000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        repeat_zone(name, 1);
    }
}

static NOINLINE void parse_work(void)
{
    burn(100 * MILLISECOND);
}

static NOINLINE void other_work(void)
{
    burn(90 * MILLISECOND);
}

static void sampled(void)
{
    {
        SPROF_ZONE("load");
        SPROF_ZONE("parse");
        parse_work();
    }
    other_work();
}

static void pausing(void)
{
    {
        SPROF_ZONE("begun before");
        SPROF_ZONE_BEGIN("pair begun before");
        CHECK(sprof_start(NULL) == 0);
        SPROF_ZONE_END("pair begun before");
    }
    {
        SPROF_ZONE("ended after");
        SPROF_ZONE_BEGIN("pair ended after");
        CHECK(sprof_stop() == 0);
        repeat_zone("while paused", 10);
        SPROF_ZONE_END("pair ended after");
    }
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {{"nested", nested},
                                              {"bracketed", bracketed},
                                              {"spread", spread},
                                              {"many", many},
                                              {"late_outliers", late_outliers},
                                              {"late_thread", late_thread},
                                              {"endless", endless},
                                              {"threads", threads},
                                              {"churn", churn},
                                              {"recursion", recursion},
                                              {"pairs", pairs},
                                              {"jumps", jumps},
                                              {"fibers", fibers},
                                              {"signals", signals},
                                              {"forks", forks},
                                              {"killed", killed},
                                              {"names", names},
                                              {"many_names", many_names},
                                              {"sampled", sampled},
                                              {"pausing", pausing},
                                              {"exit_in_zones", exit_in_zones},
                                              {0}};
    return run_case(cases, argc, argv);
}
