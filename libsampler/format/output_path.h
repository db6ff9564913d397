/* Choosing where a profile goes, without ever losing what is there. Uses libc alone. */
#pragma once

#include "format/settings.h"

/* Expands %p, %h, %r, %t and %% (NULL means DEFAULT_OUTPUT), and makes the path absolute. */
bool output_path_expand(const char *pattern, int pid, char path[PATH_MAX],
                        struct error_text *error_text);

/* Part of that: output goes where a link points, as a shell's redirection would, and the link
 * stays. Refuses a link, pipe or device that another user has put in a sticky folder. `is_special`
 * says that the result exists and is no regular file. */
bool output_follow_links(char path[PATH_MAX], bool *is_special, struct error_text *error_text);

/* This process's MPI or Slurm rank, or -1. */
int launcher_rank(void);

/* Creates an empty file, private to its owner, beside `path`. Returns its descriptor, or -1 with
 * errno set. */
int output_open_draft(const char *path, char draft[PATH_MAX], struct error_text *error_text);

/* Whether `path` still names the file that is open at `fd`, which may be -1. */
bool is_file_at(const char *path, int fd);

/* Whether output_publish could put a profile at `path` now. Changes nothing. */
bool output_check(const char *path, struct error_text *error_text);

/* Renames `draft` to `path`, after moving a profile that is there to `path`.old. Refuses, with
 * errno set and the draft removed, to replace anything that is no profile. If another run still
 * records into `path`, that is left alone and `path` is changed to a free name beside it. */
bool output_publish(const char *draft, char path[PATH_MAX], struct error_text *error_text);
