/* In wall mode a wait in progress lasts until its process ends, and a process that is killed cannot
 * say when that was. So each keeps a small file, its notice, which the kernel writes to when the
 * process dies (see capture/process/exit_notice.c). The file's time of change is then the time of
 * death. Uses libc alone, and no malloc. */
#pragma once

#include "format/recording.h"

/* In a live folder: the folder of notices, or a symbolic link to it. */
#define NOTICES_FOLDER "notices"

/* Lies at the end of the file's only page. */
struct death_notice {
    uint32_t futex; /* the process's first thread; the kernel sets PROCESS_DIED */
    recording_ref process;
};
enum { NOTICE_OFFSET = RECORDING_HEADER_SIZE - sizeof(struct death_notice) };

/* Gives the processes that have died their ends, in the recording that is mapped at `header`. */
void death_notices_apply(int live_folder, struct recording_header *header, uint64_t size);
