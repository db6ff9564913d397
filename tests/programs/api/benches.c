/* Cases of sprof_bench. Most save its profile as bench.data, and print its timings. */
#define SPROF_ENABLE_ZONES
#include "checks.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sprof_bench_options options = {.size = sizeof options};
static uint64_t calls, setups, teardowns;

static void bench(void (*body)(void *))
{
    AUTO_PROFILE profile = NULL;
    OK(sprof_bench(body, &calls, &options, &profile));
    OK(sprof_save(profile, "bench.data"));
    struct sprof_timings timings = {.size = sizeof timings};
    OK(sprof_get_timings(profile, &timings));
    CHECK(timings.calls > 0 && timings.calls < calls);
    printf("%" PRIu64 " %" PRIu64 " %f %f %f %f\n", timings.calls, timings.calls_per_batch,
           timings.min_ns, timings.median_ns, timings.mean_ns, timings.max_ns);
    OK(sprof_print(profile, stdout, NULL));
}

static void tiny_body(void *counter)
{
    static volatile uint64_t divisor = 7, quotient;
    quotient = ++*(uint64_t *)counter / divisor + quotient;
}

static NOINLINE void inner_work(void)
{
    calls++;
    pass_time(20000);
}

static void tail_calling_body(void *unused)
{
    (void)unused;
    inner_work();
}

static void zoned_body(void *unused)
{
    (void)unused;
    SPROF_ZONE("in body");
    CHECK(setups == (options.setup ? calls + 1 : 0) && teardowns == (options.setup ? calls : 0));
    inner_work();
}

static void set_up(void *counter)
{
    CHECK(counter == &calls);
    setups++;
    pass_time(30000);
}

static void tear_down(void *counter)
{
    CHECK(counter == &calls);
    teardowns++;
    pass_time(31000);
}

static void sleeping_body(void *unused)
{
    (void)unused;
    calls++;
    CHECK(usleep(2000) == 0);
}

static void tiny(void)
{
    bench(tiny_body);
}

static void tail_call(void)
{
    options.min_samples = 200;
    sigset_t all, mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    bench(tail_calling_body);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    CHECK(sigismember(&mask, SIGPROF));
}

static void longer(void)
{
    options.rate_hz = 1000;
    options.min_samples = 500;
    bench(tail_calling_body);
}

static void with_setup(void)
{
    options.min_samples = 200;
    options.setup = set_up;
    options.teardown = tear_down;
    bench(zoned_body);
}

static void out_of_time(void)
{
    options.min_samples = UINT64_MAX;
    options.time_limit_ns = 200 * MILLISECOND;
    bench(sleeping_body);
}

static void wall_clock(void)
{
    options.min_samples = 200;
    options.clock = SPROF_CLOCK_WALL;
    bench(sleeping_body);
}

static NOINLINE void own_work(void)
{
    SPROF_FUNCTION();
    burn(60 * MILLISECOND);
}

static void while_stopped(void)
{
    OK(sprof_start(NULL));
    own_work();
    OK(sprof_stop());
    AUTO_PROFILE before = retrieve();
    options.min_samples = 200;
    bench(zoned_body);
    AUTO_PROFILE after = retrieve();
    struct sprof_summary a = summary_of(before), b = summary_of(after);
    CHECK(a.samples > 0 && a.samples == b.samples && a.zone_event_count == b.zone_event_count);
    CHECK(a.wall_ns == b.wall_ns && a.cpu_ns == b.cpu_ns && b.zone_count == 1);
}

static bool finished;

static void *work_meanwhile(void *unused)
{
    while (!__atomic_load_n(&finished, __ATOMIC_RELAXED))
        own_work();
    return unused;
}

static void while_running(void)
{
    OK(sprof_start(NULL));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work_meanwhile, NULL) == 0);
    options.min_samples = 400;
    bench(zoned_body);
    __atomic_store_n(&finished, true, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    AUTO_PROFILE profile = retrieve();
    CHECK(samples_in(profile, "own_work") && samples_in(profile, "zoned_body"));
    own_work();
    AUTO_PROFILE later = retrieve();
    CHECK(samples_in(later, "own_work") > samples_in(profile, "own_work"));
}

static bool is_measured_call(void)
{
    static bool warmed_up;
    bool measured = warmed_up;
    warmed_up = !warmed_up;
    return measured;
}

static void meddling_body(void *unused)
{
    sprof_profile *profile;
    if (!is_measured_call())
        return;
    FAILS(sprof_bench(meddling_body, unused, NULL, &profile), EBUSY);
    FAILS(sprof_clear(), EBUSY);
    OK(sprof_start(NULL));
    own_work();
    OK(sprof_stop());
}

static void forking_body(void *child)
{
    if (is_measured_call())
        *(pid_t *)child = fork();
}

static void exiting_body(void *unused)
{
    if (is_measured_call())
        pthread_exit(unused);
}

static void *bench_and_exit(void *unused)
{
    sprof_profile *profile;
    sprof_bench(exiting_body, unused, &options, &profile);
    abort();
}

/* Each body here is called once to warm up, and once more. */
static void misuse(void)
{
    sprof_profile *profile;
    FAILS(sprof_bench(NULL, NULL, NULL, &profile), EINVAL);
    FAILS(sprof_bench(tiny_body, &calls, NULL, NULL), EINVAL);
    FAILS(sprof_bench(tiny_body, &calls, &(struct sprof_bench_options){.size = 1}, &profile),
          EINVAL);
    CHECK(calls == 0);
    options.time_limit_ns = options.warm_up_ns = 1;
    OK(sprof_bench(meddling_body, NULL, &options, &profile));
    CHECK(samples_in(profile, "own_work"));
    sprof_profile_free(profile);

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, bench_and_exit, NULL) == 0);
    pthread_join(thread, NULL);
    OK(sprof_clear());

    pid_t child;
    int result = sprof_bench(forking_body, &child, &options, &profile), status = 0;
    CHECK(result == (child ? 0 : -ECHILD));
    CHECK(!child || (waitpid(child, &status, 0) == child && status == 0));
    sprof_profile_free(profile);
    OK(sprof_clear());
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {{"tiny", tiny},
                                              {"longer", longer},
                                              {"tail_call", tail_call},
                                              {"with_setup", with_setup},
                                              {"out_of_time", out_of_time},
                                              {"wall_clock", wall_clock},
                                              {"while_stopped", while_stopped},
                                              {"while_running", while_running},
                                              {"misuse", misuse},
                                              {0}};
    return run_case(cases, argc, argv);
}
