#include "cli/run/periodic.h"

/* Returns false if told to stop first. */
static bool sleep_until_due(struct periodic *periodic)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&periodic->lock);
    while (!periodic->stopping)
        if (!g_cond_wait_until(&periodic->stop, &periodic->lock, periodic->due_us))
            return true;
    return false;
}

static void *work_until_stopped(void *data)
{
    struct periodic *periodic = data;
    while (periodic->due_us && sleep_until_due(periodic))
        periodic->due_us = periodic->job(periodic->context, periodic->due_us);
    return NULL;
}

bool periodic_start(struct periodic *periodic, periodic_job *job, void *context, gint64 first_us,
                    GError **error)
{
    *periodic = (struct periodic){.job = job, .context = context, .due_us = first_us};
    periodic->thread = g_thread_try_new("periodic", work_until_stopped, periodic, error);
    return periodic->thread;
}

void periodic_stop(struct periodic *periodic)
{
    g_mutex_lock(&periodic->lock);
    periodic->stopping = true;
    g_cond_signal(&periodic->stop);
    g_mutex_unlock(&periodic->lock);
    if (periodic->thread)
        g_thread_join(g_steal_pointer(&periodic->thread));
}
