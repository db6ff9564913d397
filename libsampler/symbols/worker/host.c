#include "symbols/worker/host.h"

#include "arch/abi.h"
#include "format/descriptor.h"
#include "symbols/lookup/downloads.h"
#include "symbols/worker/answer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Kind, whether it is a program, path, build id, size, time, pid, start of the run, kept paths,
 * image, addresses, calls, exports, and which addresses need only a symbol. */
#define REQUEST_TYPE "(uuayayttitayayayata(uu)aayab)"
#define ANSWERS_TYPE "aay"

#define HOST_NAME "sprof-symbols"

enum { GO_BETWEEN_STACK_SIZE = 256 << 10, DOWNLOADS_FD = 3 };

static GVariant *array_of(const char *type, const void *items, size_t count, size_t item_size)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE(type), count ? items : "", count, item_size);
}

static GVariant *bytes_to_variant(GBytes *bytes)
{
    size_t size = 0;
    const void *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    return array_of("y", data, size, 1);
}

static GVariant *encode_requests(const struct lookup_job *jobs, size_t count)
{
    g_auto(GVariantBuilder) all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" REQUEST_TYPE));
    for (size_t i = 0; i < count; i++) {
        const struct lookup_request *request = &jobs[i].request;
        const struct profile_module *module = &request->module;
        g_variant_builder_add(
            &all, "(uu^ay^ayttit^ay^ay@ay@at@a(uu)^aay@ab)", module->kind,
            (guint32)module->is_executable, module->path ? module->path : "",
            module->build_id ? module->build_id : "", module->file_size, module->file_mtime_ns,
            module->pid, request->started_unix_ns, request->kept_path ?: "",
            request->kept_debug_path ?: "", bytes_to_variant(module->image),
            array_of("t", request->addresses, request->address_count, sizeof(uint64_t)),
            array_of("(uu)", request->calls, request->call_count, sizeof *request->calls),
            request->exports ?: (const char *[]){NULL},
            array_of("b", request->by_symbol, request->by_symbol ? request->address_count : 0, 1));
    }
    return g_variant_ref_sink(g_variant_builder_end(&all));
}

static void decode_request(GVariant *requests, size_t index, struct lookup_request *request)
{
    struct profile_module *module = &request->module;
    GVariant *image, *addresses, *calls, *by_symbol;
    size_t count;
    guint32 is_executable;
    g_variant_get_child(requests, index, "(uu^ay^ayttit^ay^ay@ay@at@a(uu)^aay@ab)", &module->kind,
                        &is_executable, &module->path, &module->build_id, &module->file_size,
                        &module->file_mtime_ns, &module->pid, &request->started_unix_ns,
                        &request->kept_path, &request->kept_debug_path, &image, &addresses, &calls,
                        &request->exports, &by_symbol);
    request->by_symbol = g_variant_get_fixed_array(by_symbol, &count, 1);
    module->is_executable = is_executable;
    module->build_id = *module->build_id ? module->build_id : NULL;
    request->kept_path = *request->kept_path ? request->kept_path : NULL;
    request->kept_debug_path = *request->kept_debug_path ? request->kept_debug_path : NULL;
    module->image = g_variant_get_data_as_bytes(image);
    request->calls = g_variant_get_fixed_array(calls, &request->call_count, sizeof *request->calls);
    request->addresses =
        g_variant_get_fixed_array(addresses, &request->address_count, sizeof(uint64_t));
}

/* Even a file in memory raises SIGXFSZ past the limit. */
static bool write_variant(int fd, GVariant *value)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && g_variant_get_size(value) <= limit.rlim_cur &&
           write_all(fd, g_variant_get_data(value), g_variant_get_size(value));
}

static GVariant *read_variant(int fd, const char *type)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, false));
}

PROCESS_ENTRY void symbol_host_start(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    downloads_join(DOWNLOADS_FD);
    GVariant *requests = read_variant(STDIN_FILENO, "a" REQUEST_TYPE);
    size_t count = g_variant_n_children(requests);
    struct lookup_job *jobs = g_new0(struct lookup_job, count);
    for (size_t i = 0; i < count; i++)
        decode_request(requests, i, &jobs[i].request);
    pool_run(jobs, count);
    GVariantBuilder answers = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(ANSWERS_TYPE));
    for (size_t i = 0; i < count; i++)
        g_variant_builder_add_value(&answers, bytes_to_variant(jobs[i].answer));
    _exit(!write_variant(STDOUT_FILENO, g_variant_builder_end(&answers)));
}

__attribute__((constructor)) static void start_if_host(int count, char **arguments)
{
    if (count == 1 && g_str_equal(arguments[0], HOST_NAME))
        symbol_host_start();
}

/* The C library's own function: the sampler's wrappers would record the host as the program's. */
#define UNWRAPPED(launch, name) ((typeof(&(name)))dlsym((launch)->libc, #name))

struct launch {
    void *libc;
    typeof(&posix_spawn) spawn;
    typeof(&waitpid) wait;
    const char *program;
    char *arguments[3];
    char **environment;
    posix_spawn_file_actions_t descriptors;
    posix_spawnattr_t attributes;
};

static int spawn_and_wait(void *data)
{
    struct launch *launch = data;
    pid_t host;
    if (launch->spawn(&host, launch->program, &launch->descriptors, &launch->attributes,
                      launch->arguments, launch->environment) == 0)
        TEMP_FAILURE_RETRY(launch->wait(host, NULL, 0));
    return 0;
}

/* A process that has called exec always ends with SIGCHLD. So the host's parent is a go-between
 * that never calls it and asked for no signal, and the program's handlers and its wait() see
 * neither. It borrows this thread's memory and thread-local state until it ends, so no signal
 * handler may run in it, and it may not be cancelled. */
static void run_unseen(struct launch *launch)
{
    g_autofree char *stack = g_malloc(GO_BETWEEN_STACK_SIZE);
    sigset_t all, before;
    sigfillset(&all);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    UNWRAPPED(launch, pthread_sigmask)(SIG_SETMASK, &all, &before);
    pid_t pid = UNWRAPPED(launch, clone)(spawn_and_wait, stack + GO_BETWEEN_STACK_SIZE,
                                         CLONE_VM | CLONE_VFORK | CLONE_FILES, launch);
    if (pid > 0)
        launch->wait(pid, NULL, __WALL);
    UNWRAPPED(launch, pthread_sigmask)(SIG_SETMASK, &before, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

/* Empty for the main program. */
static char *path_of_object_at(const void *address)
{
    Dl_info symbol;
    struct link_map *object;
    return dladdr1(address, &symbol, (void **)&object, RTLD_DL_LINKMAP) ? object->l_name : "";
}

bool host_is_library(void)
{
    return *path_of_object_at(symbol_host_start);
}

static void start_host_and_wait(int requests_fd, int answers_fd, int downloads_fd)
{
    g_auto(GStrv) environment = g_get_environ();
    struct launch launch = {.libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD),
                            .program = "/proc/self/exe",
                            .arguments = {HOST_NAME}};
    launch.spawn = UNWRAPPED(&launch, posix_spawn);
    launch.wait = UNWRAPPED(&launch, waitpid);
    if (host_is_library()) {
        environment = g_environ_unsetenv(environment, "LD_PRELOAD");
        launch.program = launch.arguments[0] = path_of_object_at((const void *)_r_debug.r_ldbase);
        launch.arguments[1] = path_of_object_at(symbol_host_start);
    }
    launch.environment = environment;
    posix_spawn_file_actions_init(&launch.descriptors);
    posix_spawn_file_actions_adddup2(&launch.descriptors, requests_fd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&launch.descriptors, answers_fd, STDOUT_FILENO);
    if (downloads_fd >= 0)
        posix_spawn_file_actions_adddup2(&launch.descriptors, downloads_fd, DOWNLOADS_FD);
    posix_spawn_file_actions_addclosefrom_np(&launch.descriptors,
                                             DOWNLOADS_FD + (downloads_fd >= 0));
    posix_spawn_file_actions_addopen(&launch.descriptors, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    /* Ctrl-C reaches the whole process group, and the caller may mean to carry on. */
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&launch.attributes);
    posix_spawnattr_setsigmask(&launch.attributes, &all);
    posix_spawnattr_setflags(&launch.attributes, POSIX_SPAWN_SETSIGMASK);
    if (host_is_library())
        run_unseen(&launch);
    else
        spawn_and_wait(&launch);
    posix_spawnattr_destroy(&launch.attributes);
    posix_spawn_file_actions_destroy(&launch.descriptors);
    dlclose(launch.libc);
}

static bool take_answers(GVariant *answers, struct lookup_job *jobs, size_t count)
{
    if (g_variant_n_children(answers) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GVariant) bytes = g_variant_get_child_value(answers, i);
        /* A copy is aligned. */
        g_autoptr(GBytes) answer =
            g_bytes_new(g_variant_get_data(bytes), g_variant_get_size(bytes));
        if (answer_is_whole(answer, jobs[i].request.address_count))
            jobs[i].answer = g_steal_pointer(&answer);
    }
    return true;
}

bool host_run(struct lookup_job *jobs, size_t count, int downloads_fd)
{
    AUTO_CLOSE int requests_fd = memfd_create("sprof", MFD_CLOEXEC);
    AUTO_CLOSE int answers_fd = memfd_create("sprof", MFD_CLOEXEC);
    g_autoptr(GVariant) requests = encode_requests(jobs, count);
    if (answers_fd < 0 || !write_variant(requests_fd, requests))
        return false;
    start_host_and_wait(requests_fd, answers_fd, downloads_fd);
    g_autoptr(GVariant) answers = read_variant(answers_fd, ANSWERS_TYPE);
    return take_answers(answers, jobs, count);
}
