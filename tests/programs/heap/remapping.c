/* Maps and unmaps random ranges of one area, and prints how many bytes each of two functions has
 * left mapped. The seed is argv[1]. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { PAGES = 20000, CHANGES = 30000, LONGEST = 8 };
enum owner { NOBODY, FIRST, SECOND, OWNERS };

static enum owner owners[PAGES];

APART static int map_first(char *start, size_t size)
{
    return mmap(start, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == start;
}

APART static int map_second(char *start, size_t size)
{
    return mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                0) == start;
}

/* Keeps the addresses, so that nothing else is put there. */
static int reserve(char *start, size_t size)
{
    return mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == start;
}

int main(int argc, char **argv)
{
    int (*const change[OWNERS])(char *, size_t) = {reserve, map_first, map_second};
    unsigned seed = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    size_t page = sysconf(_SC_PAGESIZE), bytes[OWNERS] = {0};
    char *area = mmap(NULL, PAGES * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < CHANGES; i++) {
        size_t at = rand_r(&seed) % (PAGES - LONGEST), count = 1 + rand_r(&seed) % LONGEST;
        enum owner owner = rand_r(&seed) % OWNERS;
        if (!change[owner](area + at * page, count * page))
            return 1;
        while (count--)
            owners[at + count] = owner;
    }
    for (int i = 0; i < PAGES; i++)
        bytes[owners[i]] += page;
    printf("%zu %zu\n", bytes[FIRST], bytes[SECOND]);
    return 0;
}
