/* The dynamic loader, the allocator and the exception runtime, whose locks a sample can land in. */
#include "scenario.h"
#include <dlfcn.h>
#include <link.h>

static void *load(const char *path, const char *name, void **library)
{
    REQUIRE(*library = dlopen(path, RTLD_NOW));
    return dlsym(*library, name);
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
    *(size_t *)count += size + strlen(info->dlpi_name);
    return 0;
}

NOINLINE static void iterate(void)
{
    size_t count = 0;
    dl_iterate_phdr(count_object, &count);
    REQUIRE(count > 0);
}

NOINLINE static void reload(void)
{
    void *library;
    REQUIRE(load(arguments[2], "entry", &library) && dlclose(library) == 0);
}

NOINLINE static void allocate(void)
{
    void *volatile blocks[64];
    for (size_t i = 0; i < LENGTH(blocks); i++)
        blocks[i] = malloc(16 + i * i * 40);
    for (size_t i = 0; i < LENGTH(blocks); i++)
        free(blocks[i]);
}

static void (*throw_and_catch)(int *);

NOINLINE static void throw_one(void)
{
    int destructors = 0;
    throw_and_catch(&destructors);
    REQUIRE(destructors == 1);
}

static void *repeat(void *step)
{
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 100 * MS)
        for (int i = 0; i < 100; i++)
            ((void (*)(void))step)();
    return NULL;
}

SCENARIO(locks)
{
    void *library, *steps[] = {iterate, reload, allocate, throw_one};
    throw_and_catch = load(arguments[3], "throw_and_catch", &library);
    pthread_t threads[2 * LENGTH(steps)];
    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(repeat, steps[i / 2]);
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

SCENARIO(destructors)
{
    void *library;
    int destructors = 0;
    pthread_join(start_thread(load(arguments[2], "exit_thread", &library), &destructors), NULL);
    REQUIRE(destructors == 1);
    throw_and_catch = dlsym(library, "throw_and_catch");
    throw_one();
    work(50 * MS);
}

/* Two libraries in turn, by relative names and at one address. */
SCENARIO(replace)
{
    uintptr_t addresses[2];
    for (int i = 0; i < 6; i++) {
        void *library;
        void (**entry)(int64_t) = load(arguments[2 + i % 2], "entry", &library);
        REQUIRE(chdir("/") == 0);
        (*entry)(i % 2 ? 90 * MS : 30 * MS);
        addresses[i % 2] = (uintptr_t)*entry;
        REQUIRE(dlclose(library) == 0 && chdir(arguments[4]) == 0);
    }
    REQUIRE(addresses[0] == addresses[1]);
}
