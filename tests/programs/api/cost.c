/* Prints "NAME NANOSECONDS" for each call of the API: the median of several, on a profile of the
 * seconds of work that the argument gives, at 10,000 Hz. */
#include "checks.h"

#include <inttypes.h>

enum { MOST_TRIALS = 101 };

static const struct sprof_options options = {.size = sizeof options, .rate_hz = 10000};
static sprof_profile *profile;
static FILE *nowhere;

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void time_call(const char *name, void (*call)(void), int trials)
{
    uint64_t took_ns[MOST_TRIALS];
    for (int i = 0; i < trials; i++) {
        uint64_t start_ns = wall_ns();
        call();
        took_ns[i] = wall_ns() - start_ns;
    }
    qsort(took_ns, trials, sizeof *took_ns, compare);
    printf("%s %" PRIu64 "\n", name, took_ns[trials / 2]);
}

static void start_and_stop(void)
{
    OK(sprof_start(&options));
    OK(sprof_stop());
}

static void retrieve_raw(void)
{
    AUTO_PROFILE raw = NULL;
    OK(sprof_retrieve_raw(&raw));
}

static void retrieve_anew(void)
{
    sprof_profile_free(profile);
    profile = retrieve();
}

static void walk(void)
{
    CHECK(samples_in(profile, "no such function") == 0);
}

static void print(void)
{
    OK(sprof_print(profile, nowhere, NULL));
}

static void save(void)
{
    OK(sprof_save(profile, "sprof.data"));
}

static void load(void)
{
    AUTO_PROFILE loaded = NULL;
    OK(sprof_load("sprof.data", &loaded));
}

static void clear(void)
{
    OK(sprof_clear());
}

static void sort_some(void *unused)
{
    (void)unused;
    uint64_t numbers[1000];
    for (int i = 0; i < 1000; i++)
        numbers[i] = random();
    qsort(numbers, 1000, sizeof *numbers, compare);
}

static void bench(void)
{
    AUTO_PROFILE benched = NULL;
    OK(sprof_bench(sort_some, NULL, NULL, &benched));
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && (nowhere = fopen("/dev/null", "w")));
    time_call("first_start", start_and_stop, 1);
    time_call("start_and_stop", start_and_stop, MOST_TRIALS);
    OK(sprof_start(&options));
    for (uint64_t end_ns = wall_ns() + strtod(argv[1], NULL) * 1e9; wall_ns() < end_ns;)
        sort_some(NULL);
    OK(sprof_stop());
    time_call("first_retrieve_raw", retrieve_raw, 1);
    time_call("retrieve_raw", retrieve_raw, 11);
    time_call("retrieve", retrieve_anew, 5);
    time_call("walk", walk, 11);
    time_call("print", print, 11);
    time_call("save", save, 5);
    time_call("load", load, 11);
    time_call("clear", clear, 1);
    time_call("bench", bench, 1);
    return 0;
}
