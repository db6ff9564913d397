/* All that a walk may know of the thread that it walks: a memory reader and a module finder. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct debug_frame;

/* An ELF object, at the addresses where the target has it. */
struct code_object {
    uintptr_t start, end;
    uintptr_t bias;         /* a runtime address less this is an address in the ELF file */
    uintptr_t unwind_index; /* .eh_frame_hdr, or 0 */
    const struct debug_frame *debug_frame; /* for what that does not cover, or NULL */
    /* The key of all that is cached: a hash of the object's contents and of its place, so that
     * nothing need ever be invalidated. 0 for code outside any object, which is never cached. */
    uint64_t fingerprint;
    uint32_t module; /* the caller's own name for it, which is copied into its frames */
    bool is_hidden;  /* its frames are stepped through but left out */
};

struct target_ops {
    /* Where `size` bytes of the target's, at most a page, can be read until the walk ends; or NULL.
     * Asked for code, for unwind tables, and for any stack outside the target's window. */
    const void *(*read)(void *context, uintptr_t address, size_t size);
    /* For an address outside any object, zeroes all but `module`. */
    void (*find_object)(void *context, uintptr_t address, struct code_object *object);
    /* The module of the frame that stands for the middle of a stack that is too deep. */
    uint32_t (*gap_module)(void *context);
    /* Optional. They enclose the calls that take libunwind's lock, which a warm walk never makes.
     * If the first returns false, the walk ends with WALK_BUSY. */
    bool (*begin_decoding)(void *context);
    void (*end_decoding)(void *context);
};

struct target {
    const struct target_ops *ops;
    void *context;
    /* The part of the stack that is read without asking, and where its first byte is to be had. */
    uintptr_t stack_low, stack_high;
    const uint8_t *stack_bytes;

    /* The rest is optional. These objects are tried before `find_object`. */
    const struct code_object *known_objects;
    uint32_t known_count;
    /* The stack pointer that the process began with. The loader's entry point has no table. */
    uintptr_t initial_stack_pointer;
    /* The walk ends at the frame that holds the stack address `floor`. The function at `body` takes
     * that frame's place, since a tail call leaves it no frame of its own. */
    uintptr_t floor, body;
    /* The function that takes the place of an innermost frame that is hidden. */
    uintptr_t stand_in;
};

static inline bool object_holds(const struct code_object *object, uintptr_t address)
{
    return address - object->start < object->end - object->start;
}

static inline uint64_t load_word(const void *bytes)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

/* NULL if any of the bytes cannot be read. */
static inline const uint8_t *target_bytes(const struct target *target, uintptr_t address,
                                          size_t size)
{
    bool in_window = address >= target->stack_low && address < target->stack_high &&
                     size <= target->stack_high - address;
    if (__builtin_expect(in_window, 1))
        return target->stack_bytes + (address - target->stack_low);
    return address + size > address ? target->ops->read(target->context, address, size) : NULL;
}

static inline bool target_word(const struct target *target, uintptr_t address, uint64_t *word)
{
    const uint8_t *bytes = target_bytes(target, address, sizeof *word);
    if (bytes)
        *word = load_word(bytes);
    return bytes;
}
