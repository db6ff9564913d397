/* This process's one recording, in sampler.writer.recording: either a file that its whole tree
 * shares, or memory of its own for the C API. Nothing here is thread-safe: the API's lock covers
 * start and stop, and the rest happens as the process starts, forks or ends. */
#pragma once

#include "format/recording_file.h"

/* Loads what sampling needs. Comes before anything else here; does nothing the second time. */
bool session_prepare(struct error_text *error_text);

/* Part of that: registers the fork handlers, once. */
void session_watch_forks(void);

/* Starts sampling into a file, which the session takes over. */
void session_attach(const struct recording_file *file);

/* Whether there is a recording that may be written; and whether a sandbox has ruled that out. */
bool session_is_open(void);
bool session_is_confined(void);

/* The file, or NULL if no recording is open or it is in memory. */
const struct recording_file *session_file(void);

/* Makes a paused recording in memory, unless there is a recording. Fails with errno set. */
bool session_create(const struct settings *settings, struct error_text *error_text);

/* With a file these resume and pause its recording, and `settings` is ignored. Otherwise they give
 * and take the timers, after session_create. They return 0, or -EALREADY if it is so already. */
int session_start(const struct settings *settings);
int session_stop(void);

/* Before a seccomp filter. The recording stays mapped, and the process will leave it as it is. */
void session_stop_for_good(void);

/* Every fork handler of ours works between these, which nest. A signal handler may fork too, and a
 * sample could not be unwound meanwhile. */
void session_hold_signals(void);
void session_release_signals(void);

/* Around any kind of fork; signal-safe. A child goes on in its parent's file, or gets a blank
 * recording in memory. */
void session_before_fork(void);
void session_after_fork(bool in_child);

/* As the process ends; signal-safe. */
void session_finish(void);
