#include "symbols/lookup/limits.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Over ten times what whole files need. */
enum {
    BASE_SECONDS = 3,
    INPUT_BYTES_A_SECOND = 4 << 20,
    BASE_MEMORY = 1 << 30,
    MEMORY_PER_INPUT_BYTE = 64,
};

static GMutex lock;
static struct rlimit inherited_cpu, inherited_data;
static uint64_t memory_at_start, input_size;

static uint64_t data_size_now(void)
{
    g_autofree char *status = NULL;
    g_file_get_contents("/proc/self/status", &status, NULL, NULL);
    const char *field = status ? strstr(status, "VmData:") : NULL;
    return field ? 1024 * strtoull(field + strlen("VmData:"), NULL, 10) : RLIM_INFINITY / 2;
}

static void set_soft_limit(int resource, struct rlimit inherited, uint64_t value)
{
    setrlimit(resource, &(struct rlimit){MIN(value, inherited.rlim_cur), inherited.rlim_max});
}

void allow_work_on(uint64_t size)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!memory_at_start)
        return;
    input_size += size;
    set_soft_limit(RLIMIT_CPU, inherited_cpu, BASE_SECONDS + input_size / INPUT_BYTES_A_SECOND);
    set_soft_limit(RLIMIT_DATA, inherited_data,
                   memory_at_start + BASE_MEMORY + input_size * MEMORY_PER_INPUT_BYTE);
}

void limit_this_process(void)
{
    getrlimit(RLIMIT_CPU, &inherited_cpu);
    getrlimit(RLIMIT_DATA, &inherited_data);
    memory_at_start = data_size_now();
    allow_work_on(0);
    /* Its death is provided for, so it must not leave a core file or wake a crash reporter. */
    prctl(PR_SET_DUMPABLE, 0);
}
