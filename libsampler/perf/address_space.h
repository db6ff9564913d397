/* The code that another process has mapped, and walks over copies of its stacks. */
#pragma once

#include "perf/code_files.h"
#include "unwind/unwind.h"

struct address_space;

/* Empty, as after an exec. `before` is the process's space until then, or NULL. */
struct address_space *address_space_create(struct code_files *files, int pid, int tid,
                                           const struct address_space *before);
struct address_space *address_space_fork(const struct address_space *parent, int pid);
void address_space_destroy(struct address_space *space);

/* Notes that thread `tid` has mapped code, in place of whatever lay there. Returns its module, or 0
 * if it is in no ELF object. */
recording_ref address_space_map(struct address_space *space, int tid,
                                const struct mapping *mapping);
/* Maps all that /proc lists. Returns the main program's module, or 0. */
recording_ref address_space_read(struct address_space *space, int tid);

bool address_space_has_code(const struct address_space *space, uint64_t address);

/* Reads from the process as it runs. Returns how many bytes it got. */
size_t address_space_peek(struct address_space *space, int tid, uint64_t address, void *bytes,
                          size_t size);

/* A thread's user registers, and its stack from the stack pointer up. */
struct stack_copy {
    int tid;
    uint64_t time_ns;
    struct registers registers;
    const uint8_t *bytes;
    size_t size, room; /* how much was copied, and how much was asked for */
};

struct walk_result {
    enum walk_end end;
    uint32_t count;
    size_t stack_used; /* of the copy, at most */
};

struct walk_result address_space_walk(struct address_space *space, struct walker *walker,
                                      const struct stack_copy *copy,
                                      struct frame frames[UNWIND_MAX_FRAMES]);
