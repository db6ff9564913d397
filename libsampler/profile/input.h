/* One file that is being read, and the words in which it is refused. Private to profile/. */
#pragma once

#include "profile/cursor.h"
#include "profile/load_options.h"

struct input {
    const char *name;
    struct cursor file;
    struct load_options options;
    bool live;       /* processes may be writing to it now */
    bool is_mapping; /* our own mapping of a file, whose pages may be given back */
    size_t touched;  /* bytes read since they last were */
    /* The file's times, in Unix nanoseconds, or 0. */
    uint64_t born_ns, changed_ns;
    GError **error;
};

/* Notes that about `size` more bytes were read. A large file is not kept in memory. */
void input_touch(struct input *input, size_t size);

/* These set the error and return false. */
G_GNUC_PRINTF(2, 3) bool input_damaged(struct input *input, const char *format, ...);
bool input_too_large(struct input *input, const char *what);
bool input_has_nothing_whole(struct input *input);
bool input_out_of_memory(struct input *input);

/* Whether `size` more bytes can be had. GLib aborts when it finds that they cannot. */
bool input_can_afford(struct input *input, size_t size);

/* The header of a raw recording of any version, in today's layout. */
bool raw_copy_header(const struct cursor *file, struct recording_header *header);

/* The readers of the two formats, which fill an empty profile. */
bool read_raw(struct input *input, struct profile *profile);
bool read_finished(struct input *input, struct profile *profile);
