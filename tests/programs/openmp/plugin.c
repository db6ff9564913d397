/* As a library, counts its team by the runtime that it was linked with. As a program, loads that
 * library privately and then another runtime for all, before the first region. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef _OPENMP
#include <omp.h>

int team_mask(void)
{
    int mask = 0;
#pragma omp parallel num_threads(3) reduction(| : mask)
    {
        for (volatile long i = 0; i < 30000000; i++) {
        }
        mask |= 1 << omp_get_thread_num();
    }
    return mask;
}
#else
int main(int argc, char **argv)
{
    if (dlsym(RTLD_DEFAULT, "GOMP_parallel") || dlsym(RTLD_DEFAULT, "__kmpc_fork_call"))
        return 2;
    void *plugin = dlopen(argv[1], RTLD_NOW);
    if (!plugin || (argc > 2 && !dlopen(argv[2], RTLD_NOW | RTLD_GLOBAL)))
        return 3;
    printf("%d\n", ((int (*)(void))dlsym(plugin, "team_mask"))());
    return 0;
}
#endif
