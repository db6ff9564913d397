#include "capture/zones/arena.h"

#include "capture/handler/kernel.h"

#include <sys/mman.h>

enum { ALIGNMENT = 64, FIRST_CHUNK_SIZE = 32 << 10 };

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
};

static bool add_chunk(struct arena *arena, size_t least_size)
{
    size_t size = arena->newest ? 2 * arena->newest->size : FIRST_CHUNK_SIZE;
    while (size < least_size)
        size *= 2;
    long address =
        KERNEL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address < 0)
        return false;
    struct arena_chunk *chunk = (struct arena_chunk *)address;
    *chunk = (struct arena_chunk){arena->newest, size};
    arena->used = ALIGNMENT;
    __atomic_store_n(&arena->newest, chunk,
                     __ATOMIC_RELEASE); /* whole, should another thread fork */
    return true;
}

void *arena_take(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if ((!arena->newest || size > arena->newest->size - arena->used) &&
        !add_chunk(arena, ALIGNMENT + size))
        return NULL;
    arena->used += size;
    return (char *)arena->newest + arena->used - size;
}

void arena_free(struct arena arena)
{
    for (struct arena_chunk *chunk = arena.newest, *older; chunk; chunk = older) {
        older = chunk->older;
        KERNEL(SYS_munmap, chunk, chunk->size);
    }
}
