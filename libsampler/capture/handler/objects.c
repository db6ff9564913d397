#include "capture/handler/objects.h"

#include "capture/handler/module_files.h"
#include "capture/handler/sampler.h"
#include "format/hash.h"
#include "unwind/cache_slot.h"

#include <dlfcn.h>
#include <string.h>

enum { KNOWN_OBJECTS = 1024, MOST_DEBUG_FRAMES = 64 };

struct code_object lasting_objects[LASTING_OBJECTS];
static struct cache_slot modules_by_fingerprint[KNOWN_OBJECTS];
static struct {
    uint64_t fingerprint;
    const struct debug_frame *table;
} debug_frames[MOST_DEBUG_FRAMES];
static uint32_t debug_frame_count;

static const struct debug_frame *debug_frame_of(const struct code_object *object)
{
    for (uint32_t i = 0; i < debug_frame_count; i++)
        if (debug_frames[i].fingerprint == object->fingerprint)
            return debug_frames[i].table;
    return NULL;
}

static void find_build_id(struct loaded_image *image, const Elf64_Phdr *notes)
{
    size_t alignment = notes->p_align == 8 ? 8 : 4;
    uintptr_t at = image->bias + notes->p_vaddr, end = at + notes->p_filesz;
    while (at + sizeof(Elf64_Nhdr) <= end) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
        uintptr_t content = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        if (content + note->n_descsz > end)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0 && note->n_descsz <= BUILD_ID_MAX) {
            image->build_id = (const uint8_t *)content;
            image->build_id_size = note->n_descsz;
            return;
        }
        at = (content + note->n_descsz + alignment - 1) & -alignment;
    }
}

static bool is_loaded(const Elf64_Phdr *part, const Elf64_Phdr *headers, size_t count)
{
    for (const Elf64_Phdr *load = headers; load < headers + count; load++)
        if (load->p_type == PT_LOAD && (load->p_flags & PF_R) && part->p_vaddr >= load->p_vaddr &&
            part->p_vaddr + part->p_filesz <= load->p_vaddr + load->p_filesz)
            return true;
    return false;
}

static void read_program_headers(struct loaded_image *image, const Elf64_Phdr *headers,
                                 size_t count)
{
    for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
        if (header->p_type == PT_LOAD && !image->first_segment)
            image->first_segment = header;
        if (header->p_type == PT_NOTE && !image->build_id && is_loaded(header, headers, count))
            find_build_id(image, header);
    }
}

static uint64_t fingerprint_of(const struct code_object *object, const struct loaded_image *image)
{
    uint64_t hash = mix_hash(mix_hash(object->start, 0), object->end);
    hash = mix_hash(hash, object->unwind_index);
    hash = hash_bytes(hash, image->name, strlen(image->name));
    return hash_bytes(hash, image->build_id, image->build_id_size) | 1;
}

void object_describe_lasting(int which, const struct dl_phdr_info *info)
{
    struct code_object object = {.start = UINTPTR_MAX,
                                 .bias = info->dlpi_addr,
                                 .is_hidden =
                                     which == OBJECT_SAMPLER || which == OBJECT_HEAP_WRAPPERS};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &info->dlpi_phdr[i];
        uintptr_t start = object.bias + header->p_vaddr, end = start + header->p_memsz;
        if (header->p_type == PT_GNU_EH_FRAME)
            object.unwind_index = start;
        if (header->p_type == PT_LOAD && (header->p_flags & PF_X)) {
            object.start = start < object.start ? start : object.start;
            object.end = end > object.end ? end : object.end;
        }
    }
    struct loaded_image image = {.name = info->dlpi_name,
                                 .bias = info->dlpi_addr,
                                 .is_executable = which == OBJECT_EXECUTABLE,
                                 .is_vdso = which == OBJECT_VDSO,
                                 .is_ours = object.is_hidden};
    read_program_headers(&image, info->dlpi_phdr, info->dlpi_phnum);
    object.fingerprint = fingerprint_of(&object, &image);
    object.module = module_of_image(&image);
    object.debug_frame = debug_frame_of(&object);
    lasting_objects[which] = object;
}

void object_note_loaded(const struct dl_phdr_info *info)
{
    struct loaded_image image = {
        .name = info->dlpi_name, .bias = info->dlpi_addr, .is_only_loaded = true};
    if (is_packaged_path(image.name))
        return;
    read_program_headers(&image, info->dlpi_phdr, info->dlpi_phnum);
    module_of_image(&image);
}

static recording_ref cached_module(uint64_t fingerprint, const struct loaded_image *image,
                                   bool may_add)
{
    /* A fork child may go on to a recording of its own. */
    uint64_t key = mix_hash(fingerprint, sampler.writer.recording->id) | 1, value[2] = {0};
    struct cache_slot *slot = &modules_by_fingerprint[(key >> 1) % KNOWN_OBJECTS];
    if (cache_slot_read(slot, key, value))
        return value[0];
    if (!may_add)
        return 0;
    value[0] = module_of_image(image);
    cache_slot_write(slot, key, value);
    return value[0];
}

static void find(uintptr_t address, struct code_object *object, bool may_add)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0) {
        *object = (struct code_object){0};
        return;
    }
    struct loaded_image image = {.name = found.dlfo_link_map->l_name,
                                 .bias = found.dlfo_link_map->l_addr};
    *object = (struct code_object){.start = (uintptr_t)found.dlfo_map_start,
                                   .end = (uintptr_t)found.dlfo_map_end,
                                   .bias = image.bias,
                                   .unwind_index = (uintptr_t)found.dlfo_eh_frame};
    const Elf64_Ehdr *elf = found.dlfo_map_start;
    if (memcmp(elf->e_ident, ELFMAG, SELFMAG) == 0 &&
        elf->e_phoff + elf->e_phnum * sizeof(Elf64_Phdr) <= PAGE_BYTES)
        read_program_headers(&image, (const Elf64_Phdr *)(object->start + elf->e_phoff),
                             elf->e_phnum);
    object->fingerprint = fingerprint_of(object, &image);
    object->module = cached_module(object->fingerprint, &image, may_add);
    object->debug_frame = debug_frame_of(object);
}

void object_find(uintptr_t address, struct code_object *object)
{
    find(address, object, true);
}

void object_find_known(uintptr_t address, struct code_object *object)
{
    find(address, object, false);
}

bool object_add_debug_frame(uintptr_t address, const struct debug_frame *table)
{
    if (debug_frame_count == MOST_DEBUG_FRAMES)
        return false;
    struct code_object found, *object = (struct code_object *)lasting_object_at(address);
    if (!object)
        object_find(address, object = &found);
    object->debug_frame = debug_frames[debug_frame_count].table = table;
    debug_frames[debug_frame_count++].fingerprint = object->fingerprint;
    return true;
}
