// An exception leaves sprof_bench, and the profiler works as before.
#include <sprof.h>
#include <stdexcept>

static void body(void *calls)
{
    if (++*static_cast<int *>(calls) == 100)
        throw std::runtime_error("enough");
}

int main()
{
    sprof_bench_options options = {};
    options.size = sizeof options;
    options.warm_up_ns = 1;
    options.min_samples = 10;
    sprof_profile *profile;
    int calls = 0;
    try {
        sprof_bench(body, &calls, &options, &profile);
        return 1;
    } catch (const std::runtime_error &) {
        return sprof_clear() != 0 || sprof_bench(body, &calls, &options, &profile) != 0;
    }
}
