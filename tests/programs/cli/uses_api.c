/* The third way in, for a test of an installation. */
#include <sprof.h>
#include <time.h>

static volatile double sink;

__attribute__((noinline)) static void work(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (int i = 0; i < 100000; i++)
            sink += 1;
}

int main(void)
{
    sprof_profile *profile;
    if (sprof_start(NULL) != 0)
        return 1;
    work();
    if (sprof_stop() != 0 || sprof_retrieve(&profile) != 0)
        return 1;
    int result = sprof_print(profile, stdout, NULL);
    sprof_profile_free(profile);
    return result != 0;
}
