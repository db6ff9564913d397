#include "capture/zones/paths.h"

#include "capture/handler/sampler.h"
#include "format/hash.h"
#include "record/blocks.h"

#include <string.h>

/* Past the first limit a new path loses its enclosing zones, so that its name is still counted. */
enum {
    MOST_NESTED_PATHS = 16384,
    MOST_PATHS = MOST_NESTED_PATHS + ZONE_MOST_NAMES,
    MOST_SHORTCUTS = 4 * MOST_PATHS,
    FIRST_STEP_SLOTS = 64,
};

uint64_t zone_name_key(const char *name)
{
    return hash_bytes(0, name, strnlen(name, ZONE_NAME_MAX)) ?: 1;
}

bool zone_paths_init(struct zone_paths *paths, struct arena *arena)
{
    *paths =
        (struct zone_paths){.steps = arena_take(arena, FIRST_STEP_SLOTS * sizeof *paths->steps),
                            .step_mask = FIRST_STEP_SLOTS - 1,
                            .arena = arena,
                            .root = arena_take(arena, sizeof *paths->root)};
    return paths->steps && paths->root;
}

static bool make_room_for_step(struct zone_paths *paths)
{
    uint32_t slots = paths->step_mask + 1;
    if (paths->step_count < slots / 2)
        return true;
    const struct zone_step *old = paths->steps;
    struct zone_step *steps = arena_take(paths->arena, 2 * sizeof *steps * slots);
    if (!steps)
        return false;
    paths->steps = steps;
    paths->step_mask = 2 * slots - 1;
    for (uint32_t i = 0; i < slots; i++)
        if (old[i].to)
            *zone_step_slot(paths, old[i].key) = old[i];
    return true;
}

static bool add_step(struct zone_paths *paths, const struct zone_path *from, struct zone_path *to)
{
    if (!make_room_for_step(paths))
        return false;
    *zone_step_slot(paths, from->salt + to->key) = (struct zone_step){from->salt + to->key, to};
    paths->step_count++;
    return true;
}

static struct zone_path *add_path(struct zone_paths *paths, struct zone_path *parent, uint64_t key,
                                  const char *name)
{
    size_t length = strnlen(name, ZONE_NAME_MAX);
    struct zone_path *path = arena_take(paths->arena, sizeof *path + length + 1);
    if (!path)
        return NULL;
    *path = (struct zone_path){.salt = mix_hash(parent->salt + key, paths->path_count),
                               .depth = parent->depth + 1,
                               .key = key,
                               .name = memcpy(path + 1, name, length),
                               .parent = parent,
                               .older = paths->newest};
    if (!add_step(paths, parent, path))
        return NULL;
    paths->newest = path;
    paths->path_count++;
    zone_path_publish(path);
    return path;
}

/* For a name that is not on the parent's path. Passes on a NULL parent. */
static struct zone_path *child_of(struct zone_paths *paths, struct zone_path *parent, uint64_t key,
                                  const char *name)
{
    struct zone_path *child = parent ? zone_paths_find(paths, parent, key) : NULL;
    if (child || !parent)
        return child;
    bool fits = parent->depth < ZONE_PATH_MAX_DEPTH &&
                paths->path_count < (parent->depth ? MOST_NESTED_PATHS : MOST_PATHS);
    return fits ? add_path(paths, parent, key, name) : NULL;
}

static bool holds(const struct zone_path *path, uint64_t key)
{
    while (path->depth && path->key != key)
        path = path->parent;
    return path->depth;
}

static struct zone_path *without(struct zone_paths *paths, const struct zone_path *path,
                                 uint64_t key)
{
    if (path->key == key)
        return path->parent;
    return child_of(paths, without(paths, path->parent, key), path->key, path->name);
}

struct zone_path *zone_paths_enter(struct zone_paths *paths, struct zone_path *from, uint64_t key,
                                   const char *name)
{
    struct zone_path *to = zone_paths_find(paths, from, key);
    if (to)
        return to;
    struct zone_path *parent = holds(from, key) ? without(paths, from, key) : from;
    to = child_of(paths, parent, key, name) ?: child_of(paths, paths->root, key, name);
    if (to && to->parent != from && paths->step_count < MOST_SHORTCUTS)
        add_step(paths, from, to);
    return to;
}

recording_ref zone_path_publish(struct zone_path *path)
{
    if (path->ref || !path->depth || (path->depth > 1 && !zone_path_publish(path->parent)))
        return path->ref;
    size_t name_size = strlen(path->name) + 1;
    struct zone_path_block *record = block_allocate(&sampler.writer, sizeof *record + name_size, 0);
    if (!record)
        return 0;
    record->parent = path->parent->ref;
    record->block.count = name_size;
    memcpy(record->name, path->name, name_size);
    return path->ref = block_publish(&sampler.writer, &record->block, BLOCK_ZONE_PATH);
}
