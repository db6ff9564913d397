/* Finds the paths that control can take from an address, the most certain first. Signal-safe. */
#pragma once

#include "arch/instruction.h"
#include "unwind/target.h"

/* Decodes an object's instructions, up to a budget that bounds the time that a walk may take. */
struct code_reader {
    const struct target *target;
    const struct code_object *object;
    uint32_t instructions_left;
    uintptr_t start, size; /* of `bytes` */
    const uint8_t *bytes;
};

bool code_read(struct code_reader *reader, uintptr_t address, struct instruction *instruction);

/* The call that returns to `address`, if there is one. */
bool call_before(const struct target *target, uintptr_t address, struct instruction *call);

/* How much an edge adds to the doubt that a path stays in one frame. A call may never return, and
 * then what follows it is other code. That is likelier where padding follows. */
enum { DOUBT_CALL = 1, DOUBT_GUESS = 4, MOST_DOUBT = 250 };

enum { MOST_BLOCKS = 768, BLOCK_INDEX_SIZE = 2048, NO_BLOCK = UINT16_MAX };

/* A tree of basic blocks. Block 0 starts at the origin. */
struct code_paths {
    struct code_reader *reader;
    uintptr_t origin, goal;
    uint16_t count, cursor;
    uint8_t doubt, most_doubt;
    struct code_block {
        int32_t start; /* from the origin */
        uint16_t parent, child;
        uint8_t doubt;
        bool is_done;
    } blocks[MOST_BLOCKS];
    uint16_t index[BLOCK_INDEX_SIZE]; /* a block's number plus one */
};

/* Where a path comes to the goal, to a return, or to an indirect jump. */
struct path_end {
    uint16_t block;
    uintptr_t address;
    struct instruction instruction;
};

/* `goal` may be 0. */
void paths_begin(struct code_paths *paths, struct code_reader *reader, uintptr_t origin,
                 uintptr_t goal);
bool paths_next_end(struct code_paths *paths, struct path_end *end);

/* Says that control can pass from the end of `block` to `address`. */
void paths_add(struct code_paths *paths, uint16_t block, uintptr_t address, unsigned doubt);

/* Steps through the instructions from the origin up to a path's end, which is left out. */
struct path_cursor {
    struct code_paths *paths;
    const struct path_end *end;
    uint16_t block;
    uintptr_t address;
    struct instruction instruction;
    bool has_arrived; /* once path_next returns false: at the end, and not out of budget */
};

struct path_cursor path_start(struct code_paths *paths, const struct path_end *end);
bool path_next(struct path_cursor *cursor);

/* The code at `address`, with room round it for the patterns of arch/frames.h; or NULL. */
static inline const uint8_t *target_pattern(const struct target *target, uintptr_t address)
{
    const uint8_t *code = target_bytes(target, address - PATTERN_BYTES_BEFORE,
                                       PATTERN_BYTES_BEFORE + PATTERN_BYTES_AFTER);
    return code ? code + PATTERN_BYTES_BEFORE : NULL;
}
