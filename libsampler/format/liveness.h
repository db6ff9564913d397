/* Whether anything may still write to a raw recording. Uses libc alone, and no malloc.
 *
 * A lock that is held proves that it may. A free lock proves nothing: a process holds none during
 * an exec, and on overlayfs none once it has closed the file. So the processes that the recording
 * names are looked for too. */
#pragma once

#include "format/recording.h"

/* Takes a shared lock, which lasts as long as the descriptor or a mapping made from it. */
void file_hold(int fd);
/* Whether the file is held through another descriptor. */
bool file_is_held(int fd);

/* Whether a process is recording into the file at `fd`, or is about to. */
bool recording_is_live(int fd);

/* Whether it is certain that none ever will. That is not so while a program runs that was launched
 * but loaded no sampler, since it may start one that does. */
bool recording_is_over(int fd);

/* Whether a pid means the same process in /proc as in a system call. */
bool proc_has_our_pids(void);

/* Whether `pid` is `ancestor` or one of its descendants. True if /proc does not tell. */
bool process_descends_from(int pid, int ancestor);

/* As in the header's fields of these names. */
uint64_t own_pid_namespace(void);
uint64_t own_boot(void);
enum { UNKNOWN_BOOT = 0 };
