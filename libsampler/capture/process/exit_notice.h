/* In wall mode, a wait in progress lasts until its process ends, and one that is killed cannot say
 * when that was. So its parent says it, and failing that, the kernel. All are signal-safe. */
#pragma once

#include "format/recording.h"

/* `pid` is what a call of the wait family has reported on; it may only have stopped. */
void death_note_child(int pid);

/* Has the kernel mark `record` when the calling thread dies, which also sets the file's time of
 * change, except on tmpfs. A later use of a robust mutex by that thread cancels this. */
void death_watch_begin(struct process_block *record);

/* Before the recording is left, since the watch keeps it open. */
void death_watch_end(void);
