/* Loads ./plugin.so and loses its file in the way that the argument names. Fails if it is left with
 * another descriptor, or another mapping of the file. */
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static int footprint(void)
{
    char line[4096];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "plugin.so") != NULL;
    fclose(maps);
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void *load_from_memory(void)
{
    int memory = memfd_create("plugin.so", 0), file = open("plugin.so", O_RDONLY);
    while (sendfile(memory, file, NULL, 1 << 20) > 0)
        continue;
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memory);
    void *plugin = dlopen(path, RTLD_NOW);
    close(memory);
    return plugin;
}

int main(int count, char **arguments)
{
    const char *way = arguments[count - 1];
    void *plugin = strstr(way, "memfd") ? load_from_memory() : dlopen("./plugin.so", RTLD_NOW);
    if (strstr(way, "at once") || strstr(way, "memfd"))
        unlink("plugin.so");
    if (strstr(way, "replaced"))
        rename("other.so", "plugin.so");
    int before = footprint();
    ((void (*)(void))dlsym(plugin, "plugin_work"))();
    assert(footprint() == before);
    if (strstr(way, "unloaded"))
        dlclose(plugin);
    if (!strstr(way, "replaced"))
        unlink("plugin.so");
    if (strstr(way, "killed"))
        raise(SIGKILL);
    return 0;
}
