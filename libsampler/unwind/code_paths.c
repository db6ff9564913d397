#include "unwind/code_paths.h"

#include <string.h>

enum { READ_AT_ONCE = 512 };

static void refill(struct code_reader *reader, uintptr_t address)
{
    reader->start = address;
    reader->size = reader->object->end - address;
    reader->size = reader->size < READ_AT_ONCE ? reader->size : READ_AT_ONCE;
    while (reader->size && !(reader->bytes = target_bytes(reader->target, address, reader->size)))
        reader->size = reader->size > INSTRUCTION_MAX_BYTES ? reader->size / 2 : reader->size - 1;
}

bool code_read(struct code_reader *reader, uintptr_t address, struct instruction *instruction)
{
    if (!reader->instructions_left || !object_holds(reader->object, address))
        return false;
    reader->instructions_left--;
    if (address < reader->start || address - reader->start + INSTRUCTION_MAX_BYTES > reader->size)
        refill(reader, address);
    uintptr_t offset = address - reader->start;
    return reader->size &&
           instruction_decode(reader->bytes + offset, reader->size - offset, address, instruction);
}

bool call_before(const struct target *target, uintptr_t address, struct instruction *call)
{
    const uint8_t *code = target_bytes(target, address - LONGEST_CALL, LONGEST_CALL);
    return code && instruction_call_before(code, address, call);
}

void paths_begin(struct code_paths *paths, struct code_reader *reader, uintptr_t origin,
                 uintptr_t goal)
{
    memset(paths, 0, offsetof(struct code_paths, blocks));
    memset(paths->index, 0, sizeof paths->index);
    paths->reader = reader;
    paths->origin = origin;
    paths->goal = goal;
    paths_add(paths, NO_BLOCK, origin, 0);
}

void paths_add(struct code_paths *paths, uint16_t block, uintptr_t address, unsigned doubt)
{
    int32_t start = (int32_t)(address - paths->origin);
    doubt += block == NO_BLOCK ? 0 : paths->blocks[block].doubt;
    if (paths->origin + start != address)
        return;
    uint32_t at = (uint32_t)start * 0x9e3779b1U >> 16;
    uint16_t *entry;
    while (*(entry = &paths->index[at++ % BLOCK_INDEX_SIZE]))
        if (paths->blocks[*entry - 1].start == start)
            break;
    if (*entry && paths->blocks[*entry - 1].doubt <= doubt)
        return;
    if (doubt > MOST_DOUBT || (!*entry && paths->count == MOST_BLOCKS))
        return;
    *entry = *entry ?: ++paths->count;
    paths->blocks[*entry - 1] = (struct code_block){start, .parent = block, .doubt = doubt};
    paths->most_doubt = doubt > paths->most_doubt ? doubt : paths->most_doubt;
    /* An earlier block may just have become as certain as those that are being taken. */
    paths->cursor = *entry - 1 < paths->cursor ? *entry - 1 : paths->cursor;
}

static uint16_t take_most_certain(struct code_paths *paths)
{
    for (; paths->doubt <= paths->most_doubt; paths->doubt++, paths->cursor = 0)
        for (; paths->cursor < paths->count; paths->cursor++) {
            struct code_block *block = &paths->blocks[paths->cursor];
            if (!block->is_done && block->doubt == paths->doubt) {
                block->is_done = true;
                return paths->cursor;
            }
        }
    return NO_BLOCK;
}

static bool find_end_of_block(struct code_paths *paths, struct path_end *end)
{
    end->address = paths->origin + paths->blocks[end->block].start;
    while (code_read(paths->reader, end->address, &end->instruction)) {
        if (end->address == paths->goal || instruction_ends_block(&end->instruction))
            return true;
        end->address += end->instruction.length;
    }
    return false;
}

bool paths_next_end(struct code_paths *paths, struct path_end *end)
{
    while ((end->block = take_most_certain(paths)) != NO_BLOCK) {
        if (!find_end_of_block(paths, end))
            continue;
        if (end->address == paths->goal)
            return true;
        const struct instruction *last = &end->instruction;
        uintptr_t next = end->address + last->length;
        struct instruction following;
        if (last->operation == OP_BRANCH || last->operation == OP_JUMP) {
            paths_add(paths, end->block, last->target, 0);
            if (last->operation == OP_BRANCH)
                paths_add(paths, end->block, next, 0);
        } else if (instruction_is_call(last)) {
            if (code_read(paths->reader, next, &following) && following.operation != OP_LANDING)
                paths_add(paths, end->block, next,
                          following.operation == OP_PADDING ? DOUBT_GUESS : DOUBT_CALL);
        } else if (last->operation != OP_STOP) {
            return true;
        }
    }
    return false;
}

struct path_cursor path_start(struct code_paths *paths, const struct path_end *end)
{
    uint16_t child = NO_BLOCK;
    for (uint16_t block = end->block; block != NO_BLOCK; block = paths->blocks[block].parent) {
        paths->blocks[block].child = child;
        child = block;
    }
    return (struct path_cursor){.paths = paths, .end = end, .address = paths->origin};
}

bool path_next(struct path_cursor *cursor)
{
    const struct code_paths *paths = cursor->paths;
    cursor->address += cursor->instruction.length;
    if (cursor->instruction.length && instruction_ends_block(&cursor->instruction)) {
        cursor->block = paths->blocks[cursor->block].child;
        if (cursor->block == NO_BLOCK)
            return false;
        cursor->address = paths->origin + paths->blocks[cursor->block].start;
    }
    cursor->has_arrived =
        cursor->block == cursor->end->block && cursor->address == cursor->end->address;
    return !cursor->has_arrived && code_read(paths->reader, cursor->address, &cursor->instruction);
}
