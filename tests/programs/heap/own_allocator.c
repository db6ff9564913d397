/* A program with an allocator of its own, which no preloaded library comes before. */
#include <stdio.h>
#include <string.h>

static _Alignas(16) char arena[1 << 20];
static size_t used;

void *malloc(size_t size)
{
    void *block = arena + used;
    used += (size + 15) & ~(size_t)15;
    return block;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size + 1);
}

void *realloc(void *block, size_t size)
{
    void *moved = malloc(size);
    return block ? memmove(moved, block, size) : moved;
}

void free(void *block)
{
    (void)block;
}

int main(void)
{
    return puts(strdup("hello")) < 0;
}
