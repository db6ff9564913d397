/* All of the heap goes through one line. Of its bytes, parse asks for 60%, render for 30%, and
 * remember for 10%, which leak. */
#include <stdlib.h>
#include <string.h>

static void *volatile kept;

static void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static void *xmemdup(const void *bytes, size_t size)
{
    return memcpy(xmalloc(size), bytes, size);
}

static void parse(void)
{
    free(kept = xmalloc(600));
}

static void render(void)
{
    free(kept = xmalloc(300));
}

static void remember(void)
{
    static const char name[100];
    kept = xmemdup(name, sizeof name);
}

int main(void)
{
    for (int i = 0; i < 1000; i++) {
        parse();
        render();
        remember();
    }
    return 0;
}
