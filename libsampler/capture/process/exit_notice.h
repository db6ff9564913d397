/* In wall mode, a wait in progress lasts until its process ends, and one that is killed cannot say
 * when that was. So the kernel says it (format/death_notices.h), and so does its parent. All are
 * signal-safe. */
#pragma once

#include "format/recording.h"

/* `pid` is what a call of the wait family has reported on; it may only have stopped. */
void exit_notice_for_child(int pid);

/* Has the kernel mark this process's notice when the calling thread dies. `live_path` is the
 * recording's. */
void exit_notice_arm(const char *live_path, recording_ref process);

/* Removes the notice, once the process has written its own end. */
void exit_notice_disarm(void);
