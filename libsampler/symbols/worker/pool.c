#include "symbols/worker/pool.h"

#include "symbols/lookup/limits.h"
#include "symbols/lookup/parallel.h"
#include "symbols/worker/answer.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10, BYTES_OF_WORK_AN_ADDRESS = 1024 };

struct worker {
    struct lookup_job *job;
    pid_t pid;
    GByteArray *received;
};

struct pool {
    struct worker workers[MOST_THREADS];
    struct pollfd pipes[MOST_THREADS];
    unsigned running;
};

bool write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

/* Ctrl-C reaches the whole process group, and is not to be taken for damage by a parent that
 * carries on. Faults end a process whatever it blocks. */
static void live_and_die_with_parent(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGXCPU);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGXCPU, SIG_DFL);
    signal(SIGABRT, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static _Noreturn void work(const struct lookup_request *request, int answer_fd)
{
    live_and_die_with_parent();
    /* The answer goes to stdout, and the C library's last words about a corrupt heap nowhere. */
    dup2(answer_fd, STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    limit_this_process();
    allow_work_on(request->address_count * BYTES_OF_WORK_AN_ADDRESS);
    /* Line tables come and go by the megabyte: keep their pages instead of faulting in new ones. */
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    mallopt(M_TOP_PAD, 1 << 20);
    struct lookup lookup = lookup_module(request);
    size_t size;
    const void *answer = g_bytes_get_data(answer_encode(&lookup), &size);
    _exit(!write_all(STDOUT_FILENO, answer, size));
}

static bool start_worker(struct pool *pool, struct lookup_job *job)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        job->error = errno;
        return false;
    }
    pid_t pid = fork();
    if (pid == 0)
        work(&job->request, ends[1]);
    job->error = pid < 0 ? errno : 0;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    pool->pipes[pool->running] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    pool->workers[pool->running++] = (struct worker){job, pid, g_byte_array_new()};
    return true;
}

/* The answer speaks for itself: the status is lost to a caller that ignores SIGCHLD. */
static void finish_worker(struct pool *pool, unsigned index)
{
    struct worker worker = pool->workers[index];
    close(pool->pipes[index].fd);
    TEMP_FAILURE_RETRY(waitpid(worker.pid, NULL, 0));
    pool->running--;
    pool->workers[index] = pool->workers[pool->running];
    pool->pipes[index] = pool->pipes[pool->running];

    g_autoptr(GBytes) answer = g_byte_array_free_to_bytes(worker.received);
    if (answer_is_whole(answer, worker.job->request.address_count)) {
        worker.job->answer = g_steal_pointer(&answer);
    } else if (!worker.job->request.without_dwarf) {
        worker.job->request.without_dwarf = true;
        start_worker(pool, worker.job);
    }
}

/* False at the end of the answer. */
static bool receive(GByteArray *received, int fd)
{
    guint size = received->len;
    g_byte_array_set_size(received, size + READ_SIZE);
    ssize_t count = TEMP_FAILURE_RETRY(read(fd, received->data + size, READ_SIZE));
    g_byte_array_set_size(received, size + MAX(count, 0));
    return count > 0;
}

static void wait_for_answers(struct pool *pool)
{
    if (poll(pool->pipes, pool->running, -1) <= 0)
        return;
    for (unsigned i = pool->running; i-- > 0;)
        if (pool->pipes[i].revents && !receive(pool->workers[i].received, pool->pipes[i].fd))
            finish_worker(pool, i);
}

void pool_run(struct lookup_job *jobs, size_t count)
{
    struct pool pool = {0};
    unsigned most = usable_cores();
    for (size_t next = 0; next < count || pool.running > 0;) {
        /* At a limit on processes, a job waits for those that are running to end. */
        while (next < count && pool.running < most &&
               (start_worker(&pool, &jobs[next]) || pool.running == 0))
            next++;
        if (pool.running > 0)
            wait_for_answers(&pool);
    }
}
