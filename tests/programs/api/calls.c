/* Uses and misuses the C API. The first argument names the case. */
#define SPROF_ENABLE_ZONES
#include "checks.h"

#include <dirent.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE_OF_WORK = 1000 }; /* in bytes of code, with room for a sanitizer's */

static const struct sprof_options fast = {.size = sizeof fast, .rate_hz = 2000};

/* Their times differ so that the compiler cannot merge them. */
static NOINLINE void first_work(void)
{
    burn(60 * MILLISECOND);
}

static NOINLINE void second_work(void)
{
    burn(61 * MILLISECOND);
}

static NOINLINE void unwatched_work(void)
{
    burn(62 * MILLISECOND);
}

static void accumulate(void)
{
    OK(sprof_start(NULL));
    first_work();
    AUTO_PROFILE early = retrieve();
    OK(sprof_stop());
    unwatched_work();
    OK(sprof_start(NULL));
    second_work();
    OK(sprof_stop());
    AUTO_PROFILE both = retrieve();
    CHECK(samples_in(early, "first_work") && !samples_in(early, "second_work"));
    CHECK(samples_in(both, "first_work") && samples_in(both, "second_work"));
    CHECK(!samples_in(both, "unwatched_work"));

    OK(sprof_clear());
    AUTO_PROFILE empty = retrieve();
    CHECK(summary_of(empty).samples == 0 && samples_in(both, "first_work"));
    OK(sprof_start(NULL));
    first_work();
    OK(sprof_clear());
    second_work();
    AUTO_PROFILE cleared = retrieve();
    CHECK(samples_in(cleared, "second_work") && !samples_in(cleared, "first_work"));
}

static pthread_barrier_t started;

static void *work_when_started(void *unused)
{
    pthread_barrier_wait(&started);
    OK(sprof_name_thread("früher-arbeitü")); /* the last letter would be cut in half */
    first_work();
    return unused;
}

static void print_and_save(void)
{
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    CHECK(pthread_create(&thread, NULL, work_when_started, NULL) == 0);
    OK(sprof_start(&fast));
    pthread_barrier_wait(&started);
    {
        SPROF_ZONE("second");
        second_work();
    }
    pthread_join(thread, NULL);
    OK(sprof_stop());
    AUTO_PROFILE profile = retrieve();
    OK(sprof_save(profile, "sprof.data"));
    OK(sprof_print(profile, stdout, NULL));
}

static const char *const *arguments;

/* Prints sprof.data as the command and options in the further arguments would. */
static void show(void)
{
    AUTO_PROFILE profile = NULL;
    OK(sprof_load("sprof.data", &profile));
    const struct sprof_print_options options = {sizeof options, arguments + 1};
    OK((strcmp(*arguments, "zones") == 0 ? sprof_print_zones : sprof_print)(profile, stdout,
                                                                            &options));
}

static void check_timeline(const sprof_profile *profile)
{
    struct sprof_summary summary = summary_of(profile);
    struct sprof_sample sample = {.size = sizeof sample};
    uint64_t samples = 0, weight_ns = 0, last_ns = 0;
    size_t i = 0;
    for (; sprof_get_sample(profile, i, &sample) == 0; i++) {
        CHECK(sample.stack < summary.stack_count && sample.time_ns >= last_ns);
        samples += sample.samples;
        weight_ns += sample.weight_ns;
        last_ns = sample.time_ns;
    }
    CHECK(i == summary.sample_count && samples == summary.samples &&
          weight_ns == summary.weight_ns);
}

static bool has_raw_frame_in(const sprof_profile *profile, void (*function)(void))
{
    bool found = false;
    struct sprof_stack stack = {.size = sizeof stack};
    struct sprof_frame frame = {.size = sizeof frame};
    for (size_t i = 0; sprof_get_stack(profile, i, &stack) == 0; i++)
        for (uint64_t id = stack.innermost; id; id = frame.caller) {
            OK(sprof_get_frame(profile, id, &frame));
            CHECK(!frame.function && !frame.line && frame.module && frame.runtime_address);
            found |= frame.runtime_address - (uintptr_t)function < SIZE_OF_WORK;
        }
    return found;
}

static void walk(void)
{
    OK(sprof_start(&fast));
    {
        SPROF_ZONE("first");
        first_work();
    }
    OK(sprof_stop());
    AUTO_PROFILE profile = NULL;
    OK(sprof_retrieve_raw(&profile));
    CHECK(has_raw_frame_in(profile, first_work));
    check_timeline(profile);
    OK(sprof_save(profile, "sprof.data"));
    CHECK(samples_in(profile, "first_work") >= samples_in(profile, "burn"));
    CHECK(samples_in(profile, "burn") > 60 && summary_of(profile).rate_hz == 2000);

    struct sprof_zone zone = {.size = sizeof zone};
    struct sprof_zone_event event = {.size = sizeof event};
    OK(sprof_get_zone(profile, 0, &zone));
    OK(sprof_get_zone_event(profile, 0, &event));
    CHECK(strcmp(zone.name, "first") == 0 && zone.count == 1 && isnan(zone.std_ns));
    CHECK(event.duration_ns == zone.sum_ns && event.tid == gettid());
    printf("%d\n", (int)summary_of(profile).samples);
}

static void misuse_recording(void)
{
    sprof_profile *profile;
    FAILS(sprof_stop(), EALREADY);
    FAILS(sprof_retrieve(&profile), ENODATA);
    CHECK(!profile);
    OK(sprof_clear());
    FAILS(sprof_retrieve(NULL), EINVAL);
    FAILS(sprof_name_thread(NULL), EINVAL);
    const struct sprof_options wrong[] = {
        {.size = 1},
        {.size = 0, .rate_hz = 20001},
        {.size = sizeof *wrong, .rate_hz = 20001},
        {.size = sizeof *wrong, .clock = 7},
        {.size = sizeof *wrong, .timer = 7},
        {.size = sizeof *wrong, .max_size = 1},
        {.size = sizeof *wrong, .rate_hz = 20000, .timer = SPROF_TIMER_TICK}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        FAILS(sprof_start(&wrong[i]), EINVAL);

    struct {
        struct sprof_options known;
        uint64_t from_a_later_release;
    } later = {{.size = sizeof later}, 1};
    FAILS(sprof_start(&later.known), E2BIG);
    later.from_a_later_release = 0;
    OK(sprof_start(&later.known));
    FAILS(sprof_start(NULL), EALREADY);
    OK(sprof_stop());
    OK(sprof_start(&(struct sprof_options){0}));
    OK(sprof_stop());
    FAILS(sprof_start(&fast), EBUSY);
    OK(sprof_clear());
    OK(sprof_start(&fast));
    OK(sprof_stop());
}

static void misuse(void)
{
    misuse_recording();
    AUTO_PROFILE profile = retrieve();
    sprof_profile *loaded;
    FILE *notes = fopen("notes.txt", "w");
    fputs("These are somebody's notes, and no profile.\n", notes);
    fclose(notes);
    FAILS(sprof_load("missing.data", &loaded), ENOENT);
    CHECK(strstr(sprof_error(), "missing.data"));
    FAILS(sprof_load("notes.txt", &loaded), EBADMSG);
    FAILS(sprof_save(profile, "notes.txt"), EEXIST);
    FAILS(sprof_save(profile, "missing/sprof.data"), ENOENT);
    FAILS(sprof_save(NULL, "sprof.data"), EINVAL);
    FAILS(sprof_print(NULL, stdout, NULL), EINVAL);
    FAILS(sprof_print(profile, NULL, NULL), EINVAL);
    FILE *full = fopen("/dev/full", "w");
    FAILS(sprof_print(profile, full, NULL), ENOSPC);
    fclose(full);

    const char *const wrong[][3] = {{"--flatt"},  {"--root"}, {"--root", "("},
                                    {"--flat=1"}, {"--csv"},  {""}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        const struct sprof_print_options options = {sizeof options, wrong[i]};
        FAILS(sprof_print(profile, stdout, &options), EINVAL);
    }
    struct sprof_frame frame = {.size = sizeof frame};
    FAILS(sprof_get_frame(profile, 0, &frame), ENOENT);
    FAILS(sprof_get_frame(profile, UINT64_MAX, &frame), ENOENT);
    FAILS(sprof_get_stack(profile, 0, &(struct sprof_stack){0}), EINVAL);
    FAILS(sprof_get_summary(profile, NULL), EINVAL);
    struct sprof_timings timings = {.size = sizeof timings};
    FAILS(sprof_get_timings(profile, &timings), ENODATA);
    sprof_profile_free(NULL);
}

static long count_lines(const char *path)
{
    FILE *file = fopen(path, "r");
    long lines = 0;
    for (int byte; file && (byte = getc(file)) != EOF;)
        lines += byte == '\n';
    CHECK(!file || fclose(file) == 0);
    return lines;
}

/* Without the pages of libraries, which come in whenever a sample first falls on rare code. */
static long resident_kib(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    long sum = 0, kib;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (sscanf(line, "Pss_Anon: %ld", &kib) == 1 || sscanf(line, "Pss_Shmem: %ld", &kib) == 1)
            sum += kib;
    CHECK(fclose(file) == 0 && sum > 0);
    return sum;
}

static void print_resources(void)
{
    long descriptors = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        descriptors++;
    closedir(folder);
    printf("%ld %ld %ld %ld %zu\n", descriptors, count_lines("/proc/self/timers"),
           count_lines("/proc/self/maps"), resident_kib(), mallinfo2().uordblks / 1024);
}

static void run_cycles(int count)
{
    for (int i = 0; i < count; i++) {
        OK(sprof_start(i % 2 ? &fast : NULL));
        {
            SPROF_ZONE("cycle");
        }
        OK(sprof_stop());
        if (i % 10 == 0) {
            AUTO_PROFILE profile = NULL;
            OK(sprof_retrieve_raw(&profile));
            CHECK(summary_of(profile).zone_event_count == 1);
        }
        OK(sprof_clear());
    }
}

static void cycles(void)
{
    run_cycles(500);
    print_resources();
    run_cycles(10000);
    print_resources();
}

static void expect_child(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void forks(void)
{
    OK(sprof_start(&fast));
    first_work();
    pid_t child = fork();
    (child ? unwatched_work : second_work)();
    if (child)
        expect_child(child);
    OK(sprof_stop());
    AUTO_PROFILE profile = retrieve();
    CHECK(!samples_in(profile, "first_work") == !child);
    CHECK(!samples_in(profile, "second_work") != !child);
}

static void make_any_call(int choice, FILE *out)
{
    AUTO_PROFILE profile = NULL;
    SPROF_FUNCTION();
    int result = choice < 4    ? sprof_start(NULL)
                 : choice < 7  ? sprof_stop()
                 : choice < 9  ? sprof_clear()
                 : choice < 15 ? sprof_retrieve_raw(&profile)
                               : sprof_retrieve(&profile);
    OK(result == -EALREADY ? 0 : result);
    if (choice == 15)
        OK(sprof_print(profile, out, NULL));
    pass_time(200000);
}

static void *call_at_random(void *seed)
{
    FILE *out = fopen("/dev/null", "w");
    unsigned state = (uintptr_t)seed;
    for (int i = 0; i < 150; i++)
        make_any_call(rand_r(&state) % 16, out);
    fclose(out);
    return NULL;
}

static void contend(void)
{
    OK(sprof_start(NULL));
    pthread_t threads[4];
    for (uintptr_t i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, call_at_random, (void *)i) == 0);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            for (int choice = 0; choice < 16; choice += 3)
                make_any_call(choice, stdout);
            _exit(0);
        }
        expect_child(child);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void steer(void)
{
    unwatched_work();
    OK(sprof_start(&fast));
    FAILS(sprof_start(NULL), EALREADY);
    first_work();
    OK(sprof_stop());
    second_work();
    AUTO_PROFILE profile = retrieve();
    CHECK(samples_in(profile, "first_work"));
}

static void without_reader(void)
{
    sprof_profile *profile;
    OK(sprof_start(NULL));
    FAILS(sprof_retrieve(&profile), ELIBACC);
    puts(sprof_error());
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {{"accumulate", accumulate},
                                              {"print_and_save", print_and_save},
                                              {"show", show},
                                              {"walk", walk},
                                              {"misuse", misuse},
                                              {"cycles", cycles},
                                              {"forks", forks},
                                              {"contend", contend},
                                              {"steer", steer},
                                              {"without_reader", without_reader},
                                              {0}};
    arguments = (const char *const *)argv + 2;
    return run_case(cases, argc, argv);
}
