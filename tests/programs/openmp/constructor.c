/* As a plugin, opens regions from its constructor, while dlopen holds the loader's lock. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#ifdef _OPENMP
static int sum;

static void add_in_a_region(void)
{
#pragma omp parallel sections num_threads(2)
    {
#pragma omp atomic
        sum++;
    }
}

__attribute__((constructor)) static void start(void)
{
    pthread_t self = pthread_self();
#pragma omp parallel num_threads(3)
    if (!pthread_equal(self, pthread_self()))
        add_in_a_region();
    printf("%d\n", sum);
}
#else
int main(int argc, char **argv)
{
    alarm(10);
    return argc < 2 || !dlopen(argv[1], RTLD_NOW);
}
#endif
