/* Does little but allocate, 20 frames deep. Prints the CPU time of one malloc and free, in ns. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LIVE = 4096, DEPTH = 20 };

static void *volatile blocks[LIVE];

__attribute__((noinline)) static int descend(int depth, long pairs)
{
    if (depth) {
        volatile int result = descend(depth - 1, pairs);
        return result;
    }
    unsigned random = 1;
    for (long i = 0; i < pairs; i++) {
        random = random * 1103515245 + 12345;
        free(blocks[i % LIVE]);
        blocks[i % LIVE] = malloc(16 + (random >> 16) % 128);
    }
    return 0;
}

int main(int argc, char **argv)
{
    long pairs = argc > 1 ? strtol(argv[1], NULL, 10) : 20000000;
    clock_t start = clock();
    descend(DEPTH, pairs);
    printf("%.2f\n", (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (double)pairs);
    return 0;
}
