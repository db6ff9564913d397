/* Spends exact amounts of CPU time, so that a comparison's figures can be held against the truth.
 * Usage: paced PARSE_MS RENDER_MS [THREADS]. The threads share the work evenly. */
#include "../workloads/truth.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef SPROF_ENABLE_ZONES
#include <sprof.h>
#else
#define SPROF_ZONE(name)
#endif

enum { MOST_THREADS = 16, FRAMES = 10 };

static int64_t parse_ns, render_ns;

NOINLINE static void parse(void)
{
    burn(parse_ns);
}

NOINLINE static void render(void)
{
    for (int frame = 0; frame < FRAMES && render_ns; frame++) {
        SPROF_ZONE("frame");
        burn(render_ns / FRAMES);
    }
}

static void *work(void *unused)
{
    /* Even a call with nothing to do can be sampled. */
    if (parse_ns)
        parse();
    render();
    return unused;
}

int main(int argc, char **argv)
{
    long count = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    if (argc < 3 || count < 1 || count > MOST_THREADS)
        return 2;
    parse_ns = strtol(argv[1], NULL, 10) * 1000000 / count;
    render_ns = strtol(argv[2], NULL, 10) * 1000000 / count;
    pthread_t threads[MOST_THREADS];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
