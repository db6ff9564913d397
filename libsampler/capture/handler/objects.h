/* Which loaded ELF object holds an address. Takes no loader lock; signal-safe.
 *
 * Nothing is told of dlopen or dlclose. An object's fingerprint covers its addresses, name and
 * build id and is worked out afresh in each walk, so what was cached for a library never serves
 * another that took its place. */
#pragma once

#include "format/recording.h"

#include <link.h>
#include <stddef.h>

struct code_object {
    uintptr_t start, end;
    uintptr_t bias;         /* a runtime address less this is an address in the ELF file */
    uintptr_t unwind_index; /* .eh_frame_hdr, or 0 */
    uint64_t fingerprint;   /* 0 for code outside any object */
    recording_ref module;   /* 0 if the recording had no room for it */
};

/* The objects that are never unloaded and that most frames lie in. */
enum { OBJECT_EXECUTABLE, OBJECT_LIBC, OBJECT_SAMPLER, OBJECT_VDSO, LASTING_OBJECTS };
extern struct code_object lasting_objects[LASTING_OBJECTS] __attribute__((visibility("hidden")));

static inline bool object_holds(const struct code_object *object, uintptr_t address)
{
    return address - object->start < object->end - object->start;
}

/* NULL if the address is in none of them. */
static inline const struct code_object *lasting_object_at(uintptr_t address)
{
    for (int i = 0; i < LASTING_OBJECTS; i++)
        if (object_holds(&lasting_objects[i], address))
            return &lasting_objects[i];
    return NULL;
}

/* Before any walk, and again for a new recording. */
void object_describe_lasting(int which, const struct dl_phdr_info *info);

/* For an address outside any object, gives one that holds no address at all. */
void object_find(uintptr_t address, struct code_object *object);
