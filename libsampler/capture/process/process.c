#include "capture/process/process.h"

#include "capture/handler/objects.h"
#include "capture/heap/heap.h"
#include "capture/process/debug_frames.h"
#include "capture/process/exit_notice.h"
#include "capture/process/session.h"
#include "capture/threads/threads.h"
#include "format/recording_file.h"
#include "format/time_namespace.h"
#include "record/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { CLOCKS_AGREE_NS = 200000 };
enum { LONGEST_COMMAND = 4096 - sizeof(struct process_block), HANDOVER_PID_SHIFT = 40 };

static char command[LONGEST_COMMAND];
static size_t command_size;
static struct dl_phdr_info lasting[LASTING_OBJECTS];
static struct process_block *record;
static bool is_command;         /* the first process of its tree */
static uint64_t earlier_cpu_ns; /* on this process's clock, but counted by an earlier image */

static bool image_holds(const struct dl_phdr_info *info, uintptr_t address)
{
    for (const Elf64_Phdr *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum;
         header++)
        if (header->p_type == PT_LOAD &&
            address - info->dlpi_addr - header->p_vaddr < header->p_memsz)
            return true;
    return false;
}

static int note_if_lasting(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!lasting[OBJECT_EXECUTABLE].dlpi_phdr)
        lasting[OBJECT_EXECUTABLE] = *info;
    else if (image_holds(info, (uintptr_t)sampler.clock_gettime))
        lasting[OBJECT_LIBC] = *info;
    else if (image_holds(info, (uintptr_t)&sampler))
        lasting[OBJECT_SAMPLER] = *info;
    else if (image_holds(info, getauxval(AT_SYSINFO_EHDR)))
        lasting[OBJECT_VDSO] = *info;
    else if (image_holds(info, heap_library_address()))
        lasting[OBJECT_HEAP_WRAPPERS] = *info;
    else
        object_note_loaded(info);
    return 0;
}

void process_add_modules(void)
{
    bool is_first = !lasting[OBJECT_EXECUTABLE].dlpi_phdr;
    if (is_first)
        dl_iterate_phdr(note_if_lasting, NULL);
    for (int which = 0; which < LASTING_OBJECTS; which++)
        if (lasting[which].dlpi_phdr)
            object_describe_lasting(which, &lasting[which]);
    if (is_first)
        debug_frames_load();
}

void process_note_arguments(void)
{
    extern void *__libc_stack_end; /* at the count of arguments */
    for (char **word = (char **)__libc_stack_end + 1; *word && command_size < sizeof command;
         word++) {
        size_t length = strnlen(*word, sizeof command - command_size - 1);
        memcpy(command + command_size, *word, length);
        command_size += length + 1;
    }
}

static void read_command(void)
{
    long fd = KERNEL(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    long size = KERNEL(SYS_read, fd, command, sizeof command);
    if (fd >= 0)
        KERNEL(SYS_close, fd);
    if (size <= 0)
        size = stpncpy(command, program_invocation_name, sizeof command - 1) - command + 1;
    command_size = size;
    command[size - 1] = '\0';
}

static uint64_t *handover_slot(void)
{
    return &sampler.writer.recording->exec_handover[sampler.pid % EXEC_HANDOVER_SIZE];
}

static uint64_t take_handover_ns(void)
{
    uint64_t handover = __atomic_load_n(handover_slot(), __ATOMIC_RELAXED);
    if (handover >> HANDOVER_PID_SHIFT != (uint64_t)sampler.pid)
        return 0;
    __atomic_store_n(handover_slot(), 0, __ATOMIC_RELAXED);
    return (handover & ((UINT64_C(1) << HANDOVER_PID_SHIFT) - 1)) * 1000;
}

void process_note_ending(enum ending_kind kind, int code)
{
    if (is_command && sampler.pid && !in_vfork_child())
        sampler.writer.recording->ending = (struct run_ending){kind, code};
}

void process_follow_clock(void)
{
    /* All namespaces have the same time of day, so it shows when there is reason to ask. */
    const struct recording_header *recording = sampler.writer.recording;
    struct timespec now;
    sampler.clock_gettime(CLOCK_REALTIME, &now);
    int64_t by_day_ns = (int64_t)(nanoseconds_of(now) - recording->start_unix_ns), offset_ns;
    int64_t ahead_ns = (int64_t)(monotonic_ns() - recording->start_ns) - by_day_ns;
    if (llabs(ahead_ns) > CLOCKS_AGREE_NS && read_time_offset(&offset_ns))
        sampler.clock_offset_ns = offset_ns - recording->time_offset_ns;
}

void process_enrol(bool forked)
{
    if (!command_size)
        read_command();
    process_follow_clock();
    int parent_pid = forked && sampler.pid ? sampler.pid : getppid();
    /* A child that knows its parent by the same pid shares its namespace. */
    static bool foreign_pids;
    if (!forked || KERNEL(SYS_getppid) != sampler.pid)
        foreign_pids = own_pid_namespace() != sampler.writer.recording->pid_namespace;
    sampler.pid = getpid();
    earlier_cpu_ns = forked ? 0 : take_handover_ns();
    struct process_block fields = {.pid = sampler.pid,
                                   .parent_pid = parent_pid,
                                   .start_ns = monotonic_ns(),
                                   .executable = lasting_objects[OBJECT_EXECUTABLE].module,
                                   .forked = forked,
                                   .foreign_pids = foreign_pids};
    KERNEL(SYS_prctl, PR_GET_NAME, fields.name);
    record = writer_add_process(&sampler.writer, &fields, command, command_size);
    sampler.process = writer_ref_of(&sampler.writer, record);
    const struct recording_header *recording = sampler.writer.recording;
    if (record && recording->clock == SAMPLING_WALL && session_file())
        exit_notice_arm(session_file()->path, sampler.process);
    is_command = !forked && !fields.foreign_pids && session_file() &&
                 recording->creator_pid == (recording->supervised ? fields.parent_pid : fields.pid);
    process_note_ending(ENDING_ABRUPT, 0);
}

/* The process's clock also has the time before we were loaded, and that of threads never found. It
 * cannot be split, so it counts only if the recording has covered the whole run. */
static uint64_t count_process_time(void)
{
    threads_count_cpu_time();
    uint64_t cpu_ns = cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (record && recording_covers_whole_run(sampler.writer.recording) && cpu_ns > earlier_cpu_ns)
        record->cpu_ns[0] = cpu_ns - earlier_cpu_ns;
    return cpu_ns;
}

void process_before_exec(void)
{
    heap_note_ending(HEAP_ENDED_BY_EXEC);
    process_note_ending(ENDING_UNKNOWN, 0);
    uint64_t cpu_us = count_process_time() / 1000;
    __atomic_store_n(handover_slot(), (uint64_t)sampler.pid << HANDOVER_PID_SHIFT | cpu_us,
                     __ATOMIC_RELAXED);
}

void process_note_sandbox(enum obstacle obstacle)
{
    if (!record)
        return;
    record->sandboxed = !obstacle;
    record->obstacle = obstacle;
}

int64_t cpu_of_children_ns(void)
{
    struct rusage usage = {0};
    KERNEL(SYS_getrusage, RUSAGE_CHILDREN, &usage);
    return cpu_time_in(&usage);
}

/* Whether its time will reach nobody who counts it. The command's reaches `sprof run`. */
static bool is_top_of_its_tree(void)
{
    const struct recording_header *recording = sampler.writer.recording;
    if (!record || record->foreign_pids)
        return false;
    if (is_command)
        return !recording->supervised;
    int parent = (int)KERNEL(SYS_getppid);
    if (parent == recording->creator_pid)
        return recording->supervised;
    return (parent == 1 || parent != record->parent_pid) &&
           !process_descends_from(parent, recording->creator_pid);
}

static void note_usage(void)
{
    struct rusage own = {0}, of_children = {0};
    KERNEL(SYS_getrusage, RUSAGE_SELF, &own);
    KERNEL(SYS_getrusage, RUSAGE_CHILDREN, &of_children);
    struct usage usage = {0};
    usage_add_rusage(&usage, &own);
    usage_add_rusage(&usage, &of_children);
    sampler.writer.recording->usage = usage;
}

void process_end(void)
{
    if (is_command && !sampler.writer.recording->supervised)
        note_usage();
    int64_t own_ns = (int64_t)count_process_time();
    if (is_top_of_its_tree())
        __atomic_fetch_add(&sampler.writer.recording->tree_cpu_ns, own_ns + cpu_of_children_ns(),
                           __ATOMIC_RELAXED);
    uint64_t now_ns = monotonic_ns();
    if (record)
        record->end_ns = now_ns;
    sampler.writer.recording->end_ns = now_ns;
    exit_notice_disarm();
}
