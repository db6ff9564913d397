/* The frames and functions of one view of the page, numbered as its trees come to use them. What
 * no selected sample passes through stays out of the page. */
#pragma once

#include "cli/diff/comparison.h"
#include "cli/page/listings.h"

/* What a view of the page is made from: a view of one profile, or those of a comparison. */
struct page_view {
    unsigned side_count;
    struct view *sides[SIDES];
    const struct comparison *comparison; /* or NULL */
};

struct page_frames *page_frames_create(const struct page_view *view);
void page_frames_destroy(struct page_frames *frames);
typedef struct page_frames PageFrames;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PageFrames, page_frames_destroy)

/* The page's number for a frame of one side. */
uint32_t page_frame(struct page_frames *frames, unsigned side, uint32_t frame);

/* The same for a library frame that is folded away, of which only the function shows. */
uint32_t page_folded_frame(struct page_frames *frames, unsigned side, uint32_t frame);

/* The page's number for the function of one of its frames. */
uint32_t page_function_of(const struct page_frames *frames, uint32_t frame);

/* What the page knows one of a view's functions by, in any view of the profile. */
uint32_t page_function_identity(const struct view *view, uint32_t function);

/* Writes "functions" and "frames", and adds their lines to `listings`. */
void page_frames_put(json_stream *json, const struct page_frames *frames,
                     struct listings *listings);
