#include "perf/access.h"

#include "format/descriptor.h"
#include "format/liveness.h"
#include "perf/kernel_symbols.h"
#include "perf/proc.h"
#include "perf/rings.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The highest values of perf_event_paranoid that allow these. */
enum { PARANOID_FOR_KERNEL = 1, PARANOID_FOR_USER_CODE = 2 };

/* clang-format off */
G_DEFINE_QUARK(sprof-perf-error, perf_error)
/* clang-format on */

G_GNUC_PRINTF(3, 4) static bool fail(GError **error, enum perf_error code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PERF_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

void perf_choose_event(struct perf_event_attr *attributes, enum measure measure)
{
    static const struct {
        uint32_t type, config;
    } events[] = {
        [MEASURE_TIME] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
        [MEASURE_PAGE_FAULTS] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
        [MEASURE_CONTEXT_SWITCHES] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
        [MEASURE_CYCLES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
        [MEASURE_INSTRUCTIONS] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
        [MEASURE_CACHE_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
        [MEASURE_BRANCH_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    };
    attributes->type = events[measure].type;
    attributes->config = events[measure].config;
}

/* 0, or the errno value with which such an event on ourselves is refused. */
static int try_event(enum measure measure, bool in_kernel, uint64_t read_format)
{
    struct perf_event_attr attributes = {.sample_period = UINT32_MAX,
                                         .read_format = read_format,
                                         .disabled = true,
                                         .exclude_kernel = !in_kernel};
    rings_prepare_attributes(&attributes);
    perf_choose_event(&attributes, measure);
    AUTO_CLOSE int fd = perf_event_open(&attributes, 0, -1);
    return fd < 0 ? errno : 0;
}

/* The kernel looks at the flags first, so any other answer than EINVAL is a filter's. A child asks,
 * since a filter may kill. */
static bool is_filtered(void)
{
    if (prctl(PR_GET_SECCOMP) <= 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        _exit(syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) >= 0 || errno != EINVAL);
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status != 0;
}

static bool is_in_container(void)
{
    return g_getenv("container") || g_getenv("KUBERNETES_SERVICE_HOST") ||
           access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0;
}

/* The kernel grants sampling only for capabilities in the first user namespace. */
static bool is_in_user_namespace(void)
{
    g_autofree char *map = proc_read(getpid(), "uid_map", NULL);
    return map && !strstr(map, " 4294967295\n");
}

/* The one command that would help. `setting` is as sysctl takes it, or NULL if none would. */
static char *remedy(const struct perf_request *request, const char *capability, const char *setting)
{
    if (is_in_user_namespace())
        return setting
                   ? g_strdup_printf("on the host, this allows it: sudo sysctl kernel.%s", setting)
                   : g_strdup("run sprof with sudo, outside this user namespace");
    if (geteuid() == 0 && (is_in_container() || !setting))
        return g_strdup_printf("start the container with: docker run --cap-add %s", capability);
    if (geteuid() != 0 && request->command)
        return g_strdup_printf("this would work: sudo %s", request->command);
    return setting ? g_strdup_printf("this allows it: sudo sysctl kernel.%s", setting)
                   : g_strdup("run sprof with sudo");
}

static bool refuse_for_paranoia(const struct perf_request *request, const char *what, int needed,
                                GError **error)
{
    int paranoid = kernel_setting("perf_event_paranoid", needed);
    if (paranoid <= needed)
        return fail(error, PERF_ERROR_REFUSED,
                    "a security module, such as SELinux, forbids %s; its log names the rule: "
                    "sudo ausearch -m avc -ts recent",
                    what);
    g_autofree char *setting = g_strdup_printf("perf_event_paranoid=%d", needed);
    /* The levels that Debian and Ubuntu have added take no notice of CAP_PERFMON. */
    g_autofree char *advice =
        remedy(request, paranoid > PARANOID_FOR_USER_CODE ? "SYS_ADMIN" : "PERFMON", setting);
    return fail(error, PERF_ERROR_REFUSED, "kernel.perf_event_paranoid is %d, which forbids %s; %s",
                paranoid, what, advice);
}

static bool refuse_for_filter(GError **error)
{
    if (g_getenv("INVOCATION_ID") && !is_in_container())
        return fail(error, PERF_ERROR_REFUSED,
                    "a seccomp filter forbids perf_event_open; add this to the systemd unit: "
                    "SystemCallFilter=perf_event_open");
    return fail(error, PERF_ERROR_REFUSED,
                "a seccomp filter, such as a container's, forbids perf_event_open; run sprof on "
                "the host, or start the container with: docker run --cap-add PERFMON");
}

static bool check_user_code(const struct perf_request *request, GError **error)
{
    if (is_filtered())
        return refuse_for_filter(error);
    int cause = try_event(MEASURE_TIME, false, 0);
    bool too_paranoid = kernel_setting("perf_event_paranoid", 0) > PARANOID_FOR_USER_CODE;
    if (cause == EACCES || (cause == EPERM && too_paranoid))
        return refuse_for_paranoia(request, "sampling from outside", PARANOID_FOR_USER_CODE, error);
    return !cause || fail(error, PERF_ERROR_REFUSED,
                          "this kernel gives no perf events (%s); only a dynamically linked "
                          "program that 'sprof run' starts can be sampled here",
                          g_strerror(cause));
}

/* A thread is switched in the kernel, and the names there tell what it waits for. */
static bool check_waits(const struct perf_request *request, bool sees_kernel, GError **error)
{
    bool wall = request->clock == SAMPLING_WALL;
    if (!sees_kernel && (wall || request->measure == MEASURE_CONTEXT_SWITCHES))
        return refuse_for_paranoia(request, wall ? "sampling waits" : "sampling context switches",
                                   PARANOID_FOR_KERNEL, error);
    if (!wall || kernel_symbols_load())
        return true;
    int restriction = kernel_setting("kptr_restrict", 0);
    g_autofree char *advice =
        restriction > 1 ? g_strdup("this allows it: sudo sysctl kernel.kptr_restrict=1")
                        : remedy(request, "SYSLOG", restriction ? "kptr_restrict=0" : NULL);
    return fail(error, PERF_ERROR_REFUSED,
                "/proc/kallsyms hides the addresses that tell what a thread waits for "
                "(kernel.kptr_restrict is %d); %s",
                restriction, advice);
}

bool perf_proc_check(GError **error)
{
    return proc_has_our_pids() ||
           fail(error, PERF_ERROR_REFUSED,
                "/proc does not show the processes of this pid namespace; mount one that does, as "
                "'unshare --mount-proc' would");
}

bool perf_access_check(const struct perf_request *request, struct perf_access *access,
                       GError **error)
{
    if (!perf_proc_check(error) || !check_user_code(request, error))
        return false;
    access->sees_kernel = try_event(MEASURE_TIME, true, 0) == 0;
    access->counts_losses = try_event(MEASURE_TIME, false, READ_FORMAT_LOST) == 0;
    int cause = try_event(request->measure, access->sees_kernel, 0);
    if (cause == EACCES || cause == EPERM)
        return refuse_for_paranoia(request, "this event", PARANOID_FOR_KERNEL, error);
    if (cause)
        return fail(error, PERF_ERROR_NO_EVENT,
                    "this machine has no counter for %s, as is usual in virtual machines; "
                    "page-faults and context-switches need none",
                    measure_name(request->measure, request->clock));
    return check_waits(request, access->sees_kernel, error);
}

static bool is_32_bit(int tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", tid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    unsigned char start[EI_NIDENT];
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start &&
           start[EI_CLASS] == ELFCLASS32;
}

bool perf_target_check(int pid, GError **error)
{
    struct proc_stat stat;
    if (!proc_read_stat(pid, 0, &stat))
        return fail(error, PERF_ERROR_NO_PROCESS,
                    "there is no process %d; 'pgrep NAME' finds a program's id", pid);
    int tid = proc_living_thread(pid), process = proc_process_of(pid);
    if (!tid)
        return fail(error, PERF_ERROR_NO_PROCESS,
                    "process %d (%s) has ended; it is a zombie, which its parent %d has not "
                    "waited for yet",
                    pid, stat.name, stat.parent);
    if (process && process != pid)
        return fail(error, PERF_ERROR_NO_PROCESS,
                    "%d is a thread; name its process, %d, and select the thread with --thread",
                    pid, process);
    if (pid == getpid())
        return fail(error, PERF_ERROR_NO_PROCESS, "process %d is this sprof itself", pid);
    if (stat.is_kernel_thread || is_32_bit(tid))
        return fail(error, PERF_ERROR_NO_PROCESS,
                    "process %d (%s) is %s, and sprof samples 64-bit programs only", pid, stat.name,
                    stat.is_kernel_thread ? "a kernel thread" : "a 32-bit program");
    return true;
}

void perf_explain_event_failure(const struct perf_request *request, int pid, int cause,
                                GError **error)
{
    g_autofree char *advice = remedy(request, "PERFMON --cap-add SYS_PTRACE", NULL);
    int highest_hz = kernel_setting("perf_event_max_sample_rate", G_MAXINT);
    if (cause == ESRCH)
        fail(error, PERF_ERROR_NO_PROCESS, "process %d ended before it could be sampled", pid);
    else if (cause == EACCES || cause == EPERM)
        fail(error, PERF_ERROR_REFUSED,
             "process %d belongs to another user, or has changed its privileges; %s", pid, advice);
    else if (cause == EMFILE || cause == ENFILE)
        fail(error, PERF_ERROR_REFUSED,
             "process %d has too many threads for the limit on open files, since each takes "
             "some for every CPU; raise 'ulimit -Hn'",
             pid);
    else if (cause == EINVAL && request->rate_hz > (uint32_t)highest_hz)
        fail(error, PERF_ERROR_REFUSED,
             "kernel.perf_event_max_sample_rate is %d; ask for no more, with -F %d", highest_hz,
             highest_hz);
    else
        fail(error, PERF_ERROR_REFUSED, "cannot sample process %d: %s", pid, g_strerror(cause));
}

void perf_explain_ring_failure(const struct perf_request *request, int cause, GError **error)
{
    g_autofree char *advice = remedy(request, "IPC_LOCK", "perf_event_mlock_kb=4096");
    if (cause == EPERM)
        fail(error, PERF_ERROR_REFUSED,
             "kernel.perf_event_mlock_kb and 'ulimit -l' leave no room for sample buffers; %s",
             advice);
    else
        fail(error, PERF_ERROR_REFUSED, "cannot make the buffers for samples: %s",
             g_strerror(cause));
}
