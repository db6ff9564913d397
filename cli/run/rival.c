#include "cli/run/rival.h"

#include "cli/common/messages.h"
#include "cli/run/child.h"
#include "cli/run/preload.h"
#include "format/descriptor.h"
#include "profile/ending.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

enum { STREAMS = 3, LAST_WORDS_SIZE = 2000, LAST_WORDS_LINES = 10 };

/* A shell's own time would be counted, so a plain command is started without one. */
static char **words_of(const char *line)
{
    g_auto(GStrv) words = NULL;
    if (!strpbrk(line, "|&;<>()$`*?[]{}#~!\n") && g_shell_parse_argv(line, NULL, &words, NULL) &&
        !strchr(words[0], '=')) {
        g_autofree char *found = g_find_program_in_path(words[0]);
        if (found || strchr(words[0], '/'))
            return g_steal_pointer(&words);
    }
    return g_strdupv((char *[]){"/bin/sh", "-c", (char *)line, NULL});
}

int rival_prepare(struct rival *rival, const char *line, const struct settings *settings,
                  const struct command *command)
{
    if (!line[strspn(line, " \t\n")])
        return wrong_call(command, "a command line is empty");
    struct plan *plan = &rival->plan;
    *rival = (struct rival){.line = line};
    *plan = (struct plan){
        .settings = *settings, .event = NO_EVENT, .arguments = words_of(line), .is_series = true};
    int status = plan_check(plan, command);
    status = status ?: program_find(&plan->program, plan->arguments[0]);
    status = status ?: plan_choose_output(plan, getpid());
    status = status ?: plan_choose_engine(plan);
    if (status != STATUS_OK)
        return status;
    if (plan->program.obstacle)
        return fail("%s", plan->program.obstacle);
    plan->environment =
        plan->program.no_preload ? g_get_environ() : environment_with_sampler(plan->settings.heap);
    return plan->environment ? STATUS_OK : STATUS_FAILED;
}

static int start_unheard(struct execution *execution, struct plan *plan, int log)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    int ours[STREAMS];
    for (int fd = 0; fd < STREAMS; fd++) {
        ours[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STREAMS);
        dup2(fd == STDERR_FILENO && log >= 0 ? log : nothing, fd);
    }
    int status = execution_start(execution, plan);
    for (int fd = 0; fd < STREAMS; fd++) {
        dup2(ours[fd], fd);
        close(ours[fd]);
    }
    return status;
}

static void show_last_words(int log)
{
    char text[LAST_WORDS_SIZE + 1] = "";
    off_t size = lseek(log, 0, SEEK_END);
    if (pread(log, text, LAST_WORDS_SIZE, MAX(0, size - LAST_WORDS_SIZE)) <= 0)
        return;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    guint count = g_strv_length(lines);
    for (guint i = count - MIN(count, LAST_WORDS_LINES); i < count; i++)
        note("| %s", lines[i]);
}

struct profile *rival_run(struct rival *rival, bool may_fail)
{
    AUTO_CLOSE int log = memfd_create("stderr", MFD_CLOEXEC);
    struct execution execution;
    rival->runs++;
    if (start_unheard(&execution, &rival->plan, log) != STATUS_OK) {
        fail("'%s' could not be started", rival->line);
        show_last_words(log);
        return NULL;
    }
    execution_wait(&execution);
    g_autoptr(Profile) profile = execution_collect(&execution);
    execution_end(&execution, true);
    if (!profile || was_asked_to_end())
        return NULL;
    struct profile_run *run = PROFILE_AT(profile, run, 0);
    run->live = false; /* what it leaves running is no part of its time */
    if (may_fail || !is_failure(run->ending))
        return g_steal_pointer(&profile);
    g_autofree char *how = ending_describe(run->ending);
    fail("'%s' ended %s in run %u, so nothing is compared; if it is meant to, give --allow-failed",
         rival->line, how, rival->runs);
    show_last_words(log);
    return NULL;
}
