/* Valid as C and as C++. Without its SPROF_ lines it must compile to the same code. */
#include <sprof.h>

static const char *next_name(int *calls)
{
    ++*calls;
    return "computed";
}

static void finish(void)
{
    SPROF_ZONE_END("pair");
}

static int sum_to(int limit)
{
    SPROF_FUNCTION();
    int sum = 0;
    for (int i = 0; i < limit; i++) {
        SPROF_ZONE("step");
        SPROF_ZONE("same scope");
        if (i == 50)
            return sum;
        sum += i;
    }
    return -1;
}

int main(int argc, char **argv)
{
    int calls = 0;
    SPROF_ZONE(next_name(&calls));
    SPROF_ZONE_BEGIN("pair");
    int sum = sum_to(argc * 100);
    finish();
    printf("%s %d %s\n", argv[argc - 1], sum, next_name(&calls));
    return calls - 1;
}
