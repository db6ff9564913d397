#include "capture/handler/code_search.h"

#include "arch/cpu.h"
#include "capture/handler/objects.h"
#include "format/hash.h"

enum { LARGEST_SEARCHED = 4 << 20, ANSWERS_KEPT = 64, BYTES_LOOKED_AT = 6 };

struct question {
    bool (*is_found_at)(const uint8_t *code, const struct question *question);
    uintptr_t address;
    uint64_t entries;
};

/* Each is a hash of the question, with the answer for its lowest bit. */
static uint64_t answers[ANSWERS_KEPT];

/* Inlined, so that the test of each byte is too. */
static inline __attribute__((always_inline)) bool
search(const struct code_object *object, const struct question *question, struct memory *memory)
{
    for (uintptr_t at = object->start, end; at < object->end; at = end) {
        end = (at | (PAGE_BYTES - 1)) + 1;
        if (!memory_is_readable(memory, at, 1))
            continue;
        uintptr_t last = end - (memory_is_readable(memory, end, 1) ? 1 : BYTES_LOOKED_AT);
        for (; at <= last; at++)
            if (question->is_found_at((const uint8_t *)at, question))
                return true;
    }
    return false;
}

static inline __attribute__((always_inline)) bool
answer(const struct code_object *object, const struct question *question, struct memory *memory)
{
    if (!object->fingerprint || object->end - object->start > LARGEST_SEARCHED)
        return true;
    uint64_t key = mix_hash(object->fingerprint, question->address) << 1;
    uint64_t *kept = &answers[key / 2 % ANSWERS_KEPT];
    uint64_t entry = __atomic_load_n(kept, __ATOMIC_RELAXED);
    if (entry >> 1 != key >> 1) {
        entry = key | search(object, question, memory);
        __atomic_store_n(kept, entry, __ATOMIC_RELAXED);
    }
    return entry & 1;
}

/* NULL if no jump starts there. */
static const uint8_t *jump_target(const uint8_t *code)
{
    if (code[0] == 0xeb || (code[0] & 0xf0) == 0x70)
        return code + 2 + (int8_t)code[1];
    if (code[0] == 0xe9)
        return code + 5 + constant_at(code + 1);
    if (code[0] == 0x0f && (code[1] & 0xf0) == 0x80)
        return code + 6 + constant_at(code + 2);
    return NULL;
}

static bool jumps_to_entry(const uint8_t *code, const struct question *question)
{
    uintptr_t before = question->address - (uintptr_t)jump_target(code);
    return before < 64 && question->entries >> before & 1;
}

bool may_be_jumped_into(uintptr_t address, uint64_t entries, struct memory *memory)
{
    struct code_object found;
    const struct code_object *lasting = lasting_object_at(address);
    if (!lasting)
        object_find(address, &found);
    return answer(lasting ?: &found, &(struct question){jumps_to_entry, address, entries}, memory);
}

static bool is_sign(uint8_t byte)
{
    return byte == 0 || byte == 0xff;
}

/* The same two bytes also turn up inside offsets, which end in the bytes of their sign. After a
 * real call, only a compare, test, xor or return is likely to be followed by one. */
static bool calls_kernel(const uint8_t *code, const struct question *unused)
{
    (void)unused;
    if (code[0] != 0x0f || code[1] != 0x05 || is_sign(code[2]))
        return false;
    return !is_sign(code[3]) || code[2] == 0x3d || code[2] == 0x85 || code[2] == 0x31 ||
           code[2] == 0xc3;
}

bool executable_may_call_kernel(struct memory *memory)
{
    return answer(&lasting_objects[OBJECT_EXECUTABLE],
                  &(struct question){.is_found_at = calls_kernel}, memory);
}
