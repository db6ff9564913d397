// 5,000 requests, of which one rebuilds the index under another thread name. Each allocates, on its
// own lines and through the library, and sums with two instances of a template. Two pairs of zones
// overlap.
#include <cstdlib>
#include <ctime>
#include <iterator>
#include <pthread.h>
#include <sprof.h>
#include <string>

#define APART [[gnu::noinline, gnu::noclone]] static

static volatile double sink;
static void *volatile kept;

static double cpu_seconds()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

template <class Number> APART void total(int count)
{
    // clang-format off
    for (volatile Number sum = 0; sum < count;) sum = sum + 1;
    // clang-format on
}

#define ALLOCATE(size)                                                                             \
    for (int i = 0; i < 100; i++)                                                                  \
    free(kept = malloc(size))

APART void parse()
{
    ALLOCATE(2000);
    ALLOCATE(3000);
    ALLOCATE(4000);
    ALLOCATE(5000);
    ALLOCATE(6000);
    for (int i = 0; i < 100; i++)
        sink = std::string(2000, 'x')[i];
}

APART int by_value(const void *left, const void *right)
{
    free(kept = malloc(2000));
    return *static_cast<const int *>(left) - *static_cast<const int *>(right);
}

APART void rebuild_index()
{
    pthread_setname_np(pthread_self(), "indexing");
    for (double end = cpu_seconds() + 0.25; cpu_seconds() < end;)
        for (int i = 0; i < 20000; i++)
            sink = sink * 0.5 + i;
    pthread_setname_np(pthread_self(), "serving");
}

APART void answer(int request)
{
    SPROF_ZONE("request from a client with a long name");
    int order[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4, 3, 3};
    parse();
    qsort(order, std::size(order), sizeof *order, by_value);
    total<int>(4000);
    total<long>(4000);
    if (request == 3456)
        rebuild_index();
}

int main()
{
    for (int request = 0; request < 5000; request++)
        answer(request);
    SPROF_ZONE_BEGIN("flush");
    total<int>(3000000);
    SPROF_ZONE_BEGIN("close");
    total<int>(3000000);
    SPROF_ZONE_END("flush");
    total<int>(3000000);
    SPROF_ZONE_END("close");
}
