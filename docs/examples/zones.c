/* A loop in which one request in fifty is slow. Samples hide that in the average; zones show it.
 *
 *     cc -O2 -g -DSPROF_ENABLE_ZONES zones.c $(pkg-config --cflags --libs sprof) -o zones
 *     sprof run -q ./zones && sprof zones && sprof report --zone refill */
#include <sprof.h>
#include <stdlib.h>

enum { CACHE_SIZE = 1 << 18 };
static int cache[CACHE_SIZE];

static void refill(void)
{
    SPROF_FUNCTION();
    for (int i = 0; i < CACHE_SIZE; i++)
        cache[i] = rand();
}

static long answer(int request)
{
    SPROF_ZONE("request");
    if (request % 50 == 0)
        refill();
    SPROF_ZONE("look up");
    long sum = 0;
    for (int i = 0; i < 5000; i++)
        sum += cache[rand() % CACHE_SIZE];
    return sum;
}

int main(void)
{
    long sum = 0;
    SPROF_ZONE_BEGIN("serve");
    for (int request = 0; request < 5000; request++)
        sum += answer(request);
    SPROF_ZONE_END("serve");
    printf("%ld\n", sum);
    return 0;
}
