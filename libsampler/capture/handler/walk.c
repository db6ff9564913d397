#include "capture/handler/walk.h"

#include "capture/handler/kernel.h"
#include "capture/handler/modules.h"
#include "capture/handler/objects.h"
#include "capture/handler/rules.h"
#include "unwind/walker.h"

extern void *__libc_stack_end;

struct walker own_walker;

struct own_thread {
    struct walk *walk;
    recording_ref anonymous_module;
    bool met_unknown_object;
};

static const void *read_own(void *context, uintptr_t address, size_t size)
{
    const struct own_thread *own = context;
    return memory_is_readable(&own->walk->memory, address, size) ? (const void *)address : NULL;
}

static void find_own_object(void *context, uintptr_t address, struct code_object *object)
{
    struct own_thread *own = context;
    (own->walk->cached_only ? object_find_known : object_find)(address, object);
    own->met_unknown_object |= object->fingerprint && !object->module;
    if (object->fingerprint)
        return;
    if (!own->anonymous_module)
        own->anonymous_module = module_for_anonymous_code();
    object->module = own->anonymous_module;
}

static uint32_t gap_module(void *context)
{
    (void)context;
    return module_for_gaps();
}

static bool begin_decoding(void *context)
{
    const struct own_thread *own = context;
    return !own->walk->cached_only && rules_begin_decoding();
}

static void end_decoding(void *context)
{
    (void)context;
    rules_end_decoding();
}

void walk_find_stack_top(struct memory *memory, bool is_first_thread, uintptr_t stack_pointer)
{
    /* glibc puts the thread pointer at the top of the stacks that it makes. */
    uintptr_t top = is_first_thread ? (uintptr_t)__libc_stack_end : thread_pointer();
    if (top > stack_pointer)
        memory_init(memory, top);
}

void walk_stack(struct walk *walk, struct registers *registers)
{
    static const struct target_ops ops = {read_own, find_own_object, gap_module, begin_decoding,
                                          end_decoding};
    memory_begin_walk(&walk->memory, registers->value[FRAME_SP]);
    struct own_thread own = {.walk = walk};
    const struct target target = {.ops = &ops,
                                  .context = &own,
                                  .stack_low = walk->memory.stack_low,
                                  .stack_high = walk->memory.stack_high,
                                  .stack_bytes = (const uint8_t *)walk->memory.stack_low,
                                  .known_objects = lasting_objects,
                                  .known_count = LASTING_OBJECTS,
                                  .initial_stack_pointer = (uintptr_t)__libc_stack_end,
                                  .floor = walk->floor,
                                  .body = walk->body,
                                  .stand_in = walk->wrapped_function};
    walk->end = unwind(&own_walker, &target, registers, walk->frames, &walk->count);
    if (walk->cached_only && own.met_unknown_object)
        walk->end = WALK_BUSY;
}
