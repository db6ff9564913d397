#include "symbols/dwarf/handle.h"

/* 20210528 is the last version that was named by its date. */
#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Obj_Access_Interface_a access_interface;
typedef Dwarf_Obj_Access_Section_a access_section;
typedef Dwarf_Small byte_order;
#if DW_LIBDWARF_VERSION_MAJOR == 0 && DW_LIBDWARF_VERSION_MINOR < 7
typedef Dwarf_Half section_index;
#else
typedef Dwarf_Unsigned section_index;
#endif
#else
typedef Dwarf_Obj_Access_Interface access_interface;
typedef Dwarf_Obj_Access_Section access_section;
typedef Dwarf_Endianness byte_order;
typedef Dwarf_Half section_index;
#endif

struct object {
    struct dwarf_handle handle; /* first, so that it leads back to the rest */
    access_interface interface;
    struct handle_section sections[1 + MOST_HANDLE_SECTIONS]; /* after ELF's null section */
    size_t section_count;
    uint64_t size;
};

/* Opening touches libdwarf's global state. */
static GMutex global_state;

static Dwarf_Small offset_size(void *object G_GNUC_UNUSED)
{
    return 4;
}

static Dwarf_Small pointer_size(void *object G_GNUC_UNUSED)
{
    return 8;
}

static Dwarf_Unsigned section_count(void *object)
{
    return ((struct object *)object)->section_count;
}

static int load_section(void *object, section_index index, Dwarf_Small **data,
                        int *error G_GNUC_UNUSED)
{
    *data = (Dwarf_Small *)((struct object *)object)->sections[index].bytes.data;
    return *data ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

static int describe_section(void *object, section_index index, access_section *description,
                            int *error G_GNUC_UNUSED)
{
    const struct handle_section *section = &((struct object *)object)->sections[index];
    uint64_t type = index ? SHT_PROGBITS : SHT_NULL;
#ifdef DW_LIBDWARF_VERSION_MAJOR
    *description = (access_section){.as_name = section->name,
                                    .as_type = type,
                                    .as_addr = section->address,
                                    .as_size = section->bytes.size};
#else
    *description = (access_section){
        .name = section->name, .type = type, .addr = section->address, .size = section->bytes.size};
#endif
    return DW_DLV_OK;
}

#ifdef DW_LIBDWARF_VERSION_MAJOR
static byte_order little_endian(void *object G_GNUC_UNUSED)
{
    return DW_END_little;
}

/* libdwarf measures what is plausible against this. */
static Dwarf_Unsigned file_size(void *object)
{
    return ((struct object *)object)->size;
}

static const Dwarf_Obj_Access_Methods_a methods = {
    .om_get_section_info = describe_section,
    .om_get_byte_order = little_endian,
    .om_get_length_size = offset_size,
    .om_get_pointer_size = pointer_size,
    .om_get_filesize = file_size,
    .om_get_section_count = section_count,
    .om_load_section = load_section,
};

static void finish(struct dwarf_handle *handle)
{
    dwarf_object_finish(handle->debug);
}

void dwarf_handle_free_ranges(struct dwarf_handle *handle, Dwarf_Ranges *ranges, Dwarf_Signed count)
{
    dwarf_dealloc_ranges(handle->debug, ranges, count);
}
#else
static byte_order little_endian(void *object G_GNUC_UNUSED)
{
    return DW_OBJECT_LSB;
}

static const Dwarf_Obj_Access_Methods methods = {
    .get_section_info = describe_section,
    .get_byte_order = little_endian,
    .get_length_size = offset_size,
    .get_pointer_size = pointer_size,
    .get_section_count = section_count,
    .load_section = load_section,
};

static void finish(struct dwarf_handle *handle)
{
    dwarf_object_finish(handle->debug, &handle->error);
}

void dwarf_handle_free_ranges(struct dwarf_handle *handle, Dwarf_Ranges *ranges, Dwarf_Signed count)
{
    dwarf_ranges_dealloc(handle->debug, ranges, count);
}
#endif

struct dwarf_handle *dwarf_handle_open(const struct handle_section *sections, size_t count,
                                       bool *failed)
{
    g_autofree struct object *object = g_new0(struct object, 1);
    object->handle.failed = failed;
    object->interface = (access_interface){object, &methods};
    object->sections[object->section_count++].name = "";
    object->size = 4096;
    for (size_t i = 0; i < MIN(count, MOST_HANDLE_SECTIONS); i++)
        if (sections[i].bytes.size) {
            object->sections[object->section_count++] = sections[i];
            object->size += sections[i].bytes.size;
        }

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&global_state);
    /* Tracking every allocation, so as to free it at the end, would double the time taken. */
    dwarf_set_de_alloc_flag(0);
    if (DWARF_CALL(&object->handle, dwarf_object_init_b, &object->interface, NULL, NULL,
                   DW_GROUPNUMBER_ANY, &object->handle.debug))
        return &g_steal_pointer(&object)->handle;
    *failed = true;
    return NULL;
}

void dwarf_handle_close(struct dwarf_handle *handle)
{
    finish(handle);
    g_free(handle);
}
