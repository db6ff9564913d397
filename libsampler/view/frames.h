/* Turns a profile's locations into a view's frames: names them, merges them by the granularity, and
 * marks what the pipeline is to do with each. Private to report/. */
#pragma once

#include "view/view.h"

enum frame_mark {
    MARK_ROOT = 1 << 0, /* these four: matched by the option of that name */
    MARK_FOCUS = 1 << 1,
    MARK_IGNORE = 1 << 2,
    MARK_HIDE = 1 << 3,
    MARK_STAYS = 1 << 4,    /* shows even when library frames are folded */
    MARK_TELLING = 1 << 5,  /* the user's, and has a name */
    MARK_START_UP = 1 << 6, /* says nothing about its thread */
    MARK_OPENMP = 1 << 7,
    MARK_EXPLAINS = 1 << 8, /* a better reason for folded time than its caller in the module */
    MARK_SPROF = 1 << 9,    /* ours: a wrapper, most often */
    MARK_PACKAGE = 1 << 10, /* in a library that is no language runtime */
    MARK_USER = 1 << 11,
    MARK_CONTENDS = 1 << 12,   /* waits for a mutex, or at a barrier */
    MARK_LISTENS = 1 << 13,    /* waits for a descriptor to have work */
    MARK_JOINS = 1 << 14,      /* waits for a thread or a process to end */
    MARK_OPENS = 1 << 15,      /* a library's own named function, which shows once it is opened */
    MARK_DISPATCHES = 1 << 16, /* in the kernel, and no reason for time if it has a callee */
};

struct marked_frame {
    uint32_t frame; /* in the view */
    uint32_t marks;
};

/* Adds to the view's frame table, and owns the strings there. */
struct frames *frames_create(struct view *view);
void frames_destroy(struct frames *frames);

/* From the outermost to the innermost inlined call. Valid until the next call. */
const struct marked_frame *frames_of_location(struct frames *frames, uint32_t location,
                                              uint32_t *count);

/* A frame that stands for no code. Equal labels give one frame. */
uint32_t frames_label(struct frames *frames, enum frame_kind kind, const char *label);

/* A copy that lives as long as the view. Equal strings give one pointer. */
const char *frames_keep(struct frames *frames, const char *text);

const char *frames_short_name(const struct frames *frames, uint32_t frame);

/* Whether a frame of the view matches a list of view/patterns.h. */
bool frames_match(const struct frames *frames, uint32_t frame, const GPtrArray *patterns);
