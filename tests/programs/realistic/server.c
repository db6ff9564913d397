/* A forking server whose workers share one cache. They render each page while they hold the cache's
 * lock, so the others wait at the line marked SLOW; -DFIXED renders first and locks only to store.
 * The parent is the client. The argument is the number of requests to each worker. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 4, PAGES = 64, PAGE_SIZE = 1 << 15 };

struct cache {
    pthread_mutex_t lock;
    char pages[PAGES][PAGE_SIZE];
};

__attribute__((noinline)) static void query_database(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

__attribute__((noinline)) static void render(char *page, int request)
{
    query_database();
    for (int row = 0, used = 0; used < PAGE_SIZE - 64; row++)
        used += snprintf(page + used, 64, "<tr><td>%.3f</td></tr>", row * 0.37 + request);
}

__attribute__((noinline)) static int handle(struct cache *cache, int request)
{
    static char page[PAGE_SIZE];
#ifdef FIXED
    render(page, request);
    pthread_mutex_lock(&cache->lock);
#else
    pthread_mutex_lock(&cache->lock); /* SLOW */
    render(page, request);
#endif
    memcpy(cache->pages[request % PAGES], page, PAGE_SIZE);
    pthread_mutex_unlock(&cache->lock);
    return (int)strlen(page);
}

static void serve(struct cache *cache, int connection)
{
    int request;
    while (read(connection, &request, sizeof request) == sizeof request && request >= 0) {
        int length = handle(cache, request);
        if (write(connection, &length, sizeof length) != sizeof length)
            exit(1);
    }
    exit(0);
}

static struct cache *share_cache(void)
{
    struct cache *cache =
        mmap(NULL, sizeof *cache, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (cache == MAP_FAILED)
        exit(1);
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&cache->lock, &shared);
    return cache;
}

static void ask_all(const int *connections, int request)
{
    for (int i = 0; i < WORKERS; i++)
        if (write(connections[i], &request, sizeof request) != sizeof request)
            exit(1);
}

int main(int argc, char **argv)
{
    struct cache *cache = share_cache();
    int connections[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
            return 1;
        if (fork() == 0)
            serve(cache, ends[1]);
        connections[i] = ends[0];
    }
    long bytes = 0, requests = argc > 1 ? strtol(argv[1], NULL, 10) : 150;
    ask_all(connections, 0);
    for (int request = 1; request <= requests; request++) {
        ask_all(connections, request < requests ? request : -1);
        for (int i = 0, length; i < WORKERS; i++)
            bytes += read(connections[i], &length, sizeof length) == sizeof length ? length : 0;
    }
    while (wait(NULL) > 0)
        continue;
    printf("%ld\n", bytes);
    return 0;
}
