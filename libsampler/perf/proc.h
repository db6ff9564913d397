/* What /proc says of other processes. A thread's id serves wherever a pid does. */
#pragma once

#include "format/recording.h"

#include <glib.h>

/* The text of /proc/PID/NAME, to be freed; or NULL. `size` may be NULL. */
char *proc_read(int pid, const char *name, size_t *size);

/* Arrays of int. The first is empty if the process is gone. */
GArray *proc_threads(int pid);
GArray *proc_processes(void);

/* The process that a thread belongs to; 0 if it is gone. */
int proc_process_of(int tid);

/* One of the process's threads that has not ended, since the main one may have; 0 if none. */
int proc_living_thread(int pid);

struct proc_stat {
    char name[THREAD_NAME_SIZE];
    char state; /* as ps shows it */
    bool is_kernel_thread;
    int parent;
    uint64_t minor_faults, major_faults, user_ns, system_ns;
    uint64_t start_ns;              /* on CLOCK_BOOTTIME */
    uint64_t initial_stack_pointer; /* 0 if we may not know */
};

/* Of the whole process if `tid` is 0. False if it is gone. */
bool proc_read_stat(int pid, int tid, struct proc_stat *stat);

static inline bool proc_state_is_dead(char state)
{
    return state == 'Z' || state == 'X';
}

struct mapping {
    uint64_t start, end, offset;
    uint64_t device, inode;
    char permissions[5];
    const char *path; /* empty if it has none */
};

/* Takes the next line off the text of a `maps` file, which it changes. False at the end. */
bool proc_next_mapping(char **text, struct mapping *mapping);

/* Opens the regular file behind a mapping, wherever it lies, or gives -1. The process may be
 * hostile: nothing is opened but the very file. `root` is an O_PATH descriptor of its root folder,
 * or -1. */
int proc_open_mapped_file(int tid, int root, const struct mapping *mapping, int flags);
int proc_open_root(int tid);

/* The CPU time of all that the process's threads have done. False if it is gone. */
bool proc_cpu_time(int pid, uint64_t *cpu_ns);

/* A setting under /proc/sys/kernel, or `fallback`. */
int kernel_setting(const char *name, int fallback);
