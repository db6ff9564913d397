/* Which loaded ELF object holds an address. Takes no loader lock; signal-safe.
 *
 * Nothing is told of dlopen or dlclose. An object's fingerprint covers its addresses, name and
 * build id and is worked out afresh in each walk, so what was cached for a library never serves
 * another that took its place. */
#pragma once

#include "format/recording.h"
#include "unwind/target.h"

#include <link.h>
#include <stddef.h>

/* The objects that are never unloaded and that most frames lie in. */
enum {
    OBJECT_EXECUTABLE,
    OBJECT_LIBC,
    OBJECT_SAMPLER,
    OBJECT_VDSO,
    OBJECT_HEAP_WRAPPERS,
    LASTING_OBJECTS
};
extern struct code_object lasting_objects[LASTING_OBJECTS] __attribute__((visibility("hidden")));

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

/* Records a library that may be on no stack, having always left it by a tail call. */
void object_note_loaded(const struct dl_phdr_info *info);

/* For an address outside any object, gives one that holds no address at all. */
void object_find(uintptr_t address, struct code_object *object);
/* The same with little stack and no system call, but the module is 0 unless it is known. */
void object_find_known(uintptr_t address, struct code_object *object);

/* Before any walk. Gives the object at `address` the table for good, unless too many have one. */
bool object_add_debug_frame(uintptr_t address, const struct debug_frame *table);
