#include "cli/run/outside.h"

#include "arch/kernel_names.h"
#include "cli/common/messages.h"
#include "symbols/elf/file.h"
#include "symbols/kept_files.h"
#include "view/text.h"

#include <string.h>
#include <unistd.h>

struct perf_request outside_request(const struct settings *settings, int event)
{
    return (struct perf_request){.measure =
                                     event == NO_EVENT ? MEASURE_TIME : MEASURE_PAGE_FAULTS + event,
                                 .clock = settings->clock,
                                 .rate_hz = settings->rate_hz ?: kernel_tick_hz()};
}

/* With our whole path, since sudo's PATH may well lead to glibc's sprof. */
static char *own_command_line(void)
{
    size_t size = 0;
    g_autofree char *words = proc_read(getpid(), "cmdline", &size);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    GString *line = g_string_new(NULL);
    for (size_t at = 0; at < size; at += strlen(words + at) + 1) {
        g_autofree char *word = text_shell_word(at == 0 && program ? program : words + at);
        g_string_append_printf(line, "%s%s", at ? " " : "", word);
    }
    return g_string_free(line, false);
}

struct perf_engine *outside_attach(struct perf_request request, int pid)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *command = own_command_line();
    request.command = command;
    struct perf_engine *engine = perf_engine_attach(&request, pid, &error);
    unsigned refusals = engine ? perf_engine_count_refusals(engine) : 0;
    if (error)
        fail_with(error);
    else if (refusals)
        note("leaving out %u of its descendants, which run with other privileges; this samples "
             "them too: sudo %s",
             refusals, command);
    return engine;
}

static void keep_module(const struct module_block *block, int tid)
{
    g_autofree char *build_id =
        cursor_to_hex((struct cursor){.data = block->build_id, .size = block->build_id_size});
    const struct profile_module module = {.kind = block->kind,
                                          .pid = block->pid,
                                          .path = block->path,
                                          .build_id = build_id,
                                          .file_size = block->file_size,
                                          .file_mtime_ns = block->file_mtime_ns};
    kept_files_add(&module, block->pid ?: tid);
}

void outside_start(struct perf_engine *engine, const struct recording_file *recording)
{
    perf_engine_start(engine, recording->header, recording->mapped_size, keep_module);
    if (recording->header->measure != MEASURE_TIME && !perf_engine_sees_kernel(engine))
        note("counting only the %s in user code; those in system calls need root",
             measure_phrase(recording->header->measure, SAMPLING_CPU));
}

int parse_pid(const struct command *command, const char *text, int *pid)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &number, NULL))
        return wrong_call(command, "'%s' is no process id; 'pgrep NAME' finds one", text);
    *pid = (int)number;
    g_autoptr(GError) error = NULL;
    return perf_proc_check(&error) ? STATUS_OK : fail_with(error);
}

int watch_process(int pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}
