/* Keeps Ceph's large C++ libraries busy for two seconds, with no cluster and no network. */
#include <time.h>

int rados_create(void **cluster, const char *id);
int rados_conf_set(void *cluster, const char *option, const char *value);
void rados_shutdown(void *cluster);

int main(void)
{
    while (clock() < 2 * CLOCKS_PER_SEC) {
        void *cluster;
        if (rados_create(&cluster, "bench") != 0)
            return 1;
        rados_conf_set(cluster, "debug_ms", "0/1");
        rados_shutdown(cluster);
    }
    return 0;
}
