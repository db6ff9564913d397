/* The heap through the C API. Prints what it finds, and saves api.data. */
#define SPROF_ENABLE_ZONES
#include <sprof.h>

#include <inttypes.h>
#include <stdlib.h>

static void *volatile kept;

static void check(int result)
{
    if (result < 0) {
        fprintf(stderr, "%s\n", sprof_error());
        exit(1);
    }
}

__attribute__((noinline)) static void body(void *unused)
{
    (void)unused;
    for (int i = 0; i < 3; i++) {
        kept = malloc(100);
        free(kept);
    }
}

__attribute__((noinline)) static void work(void)
{
    SPROF_ZONE("outer");
    kept = malloc(7000);
    for (int i = 0; i < 10; i++) {
        SPROF_ZONE("inner");
        body(NULL);
    }
}

static void print_measures(sprof_profile *profile)
{
    struct sprof_measure measure = {.size = sizeof measure};
    for (size_t i = 1; sprof_get_measure(profile, i, &measure) == 0; i++) {
        struct sprof_summary summary = {.size = sizeof summary};
        struct sprof_stack stack = {.size = sizeof stack};
        check(sprof_select_measure(profile, measure.name));
        check(sprof_get_summary(profile, &summary));
        uint64_t sum = 0;
        for (size_t n = 0; sprof_get_stack(profile, n, &stack) == 0; n++)
            sum += stack.weight + stack.weight_ns;
        printf("%s %" PRIu64 " %" PRIu64 " %s\n", summary.measure, summary.weight, sum,
               measure.unit);
    }
}

int main(void)
{
    sprof_profile *profile;
    kept = malloc(99999);
    check(sprof_start(&(struct sprof_options){sizeof(struct sprof_options), .heap_interval = 1}));
    work();
    check(sprof_retrieve(&profile));
    sprof_profile_free(profile);
    check(sprof_stop());
    kept = malloc(99999);
    check(sprof_retrieve(&profile));
    check(sprof_save(profile, "api.data"));
    print_measures(profile);

    const struct sprof_bench_options brief = {sizeof brief, .min_samples = 20, .warm_up_ns = 1000};
    struct sprof_timings timings = {.size = sizeof timings};
    check(sprof_bench(body, NULL, &brief, &profile));
    check(sprof_get_timings(profile, &timings));
    printf("bench %g %g %" PRIu64 "\n", timings.allocations, timings.allocated_bytes,
           timings.calls);
    check(sprof_save(profile, "bench.data"));
    check(sprof_print(profile, stderr, NULL));
    return 0;
}
