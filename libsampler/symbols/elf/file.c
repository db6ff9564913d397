#include "symbols/elf/file.h"

#include "symbols/lookup/regular_file.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

char *cursor_to_hex(struct cursor bytes)
{
    if (!bytes.size)
        return NULL;
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < bytes.size; i++)
        g_string_append_printf(hex, "%02x", bytes.data[i]);
    return g_string_free(hex, false);
}

static struct cursor stored_at(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    struct cursor whole;
    whole.data = g_bytes_get_data(file->bytes, &whole.size);
    return cursor_part(whole, offset, size);
}

static void index_sections(struct elf_file *file, const GElf_Ehdr *header)
{
    size_t count = 0, names = 0;
    if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names) != 0)
        count = 0;
    file->damaged = count == 0 && header->e_shoff != 0;
    file->sections = g_new0(struct elf_section, count);
    file->section_count = count;
    for (size_t i = 0; i < count; i++) {
        struct elf_section *section = &file->sections[i];
        section->handle = elf_getscn(file->elf, i);
        if (gelf_getshdr(section->handle, &section->header))
            section->name = elf_strptr(file->elf, names, section->header.sh_name);
        if (!section->name) {
            section->name = "";
            file->damaged = true;
        }
        if (section->header.sh_type != SHT_NOBITS && section->header.sh_type != SHT_NULL) {
            section->stored = stored_at(file, section->header.sh_offset, section->header.sh_size);
            file->damaged |= section->stored.size != section->header.sh_size;
        }
    }
}

static char *build_id_in_notes(Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t next = 0, name, body;
    while (notes && (next = gelf_getnote(notes, next, &note, &name, &body)) != 0) {
        const uint8_t *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return cursor_to_hex((struct cursor){.data = bytes + body, .size = note.n_descsz});
    }
    return NULL;
}

static bool segment_at(const struct elf_file *file, size_t index, GElf_Phdr *segment)
{
    size_t count;
    return elf_getphdrnum(file->elf, &count) == 0 && index < count &&
           gelf_getphdr(file->elf, index, segment);
}

/* A program may have lost its sections, and a separate debug file has no true segments. */
static char *find_build_id(const struct elf_file *file)
{
    char *id = NULL;
    for (size_t i = 0; !id && i < file->section_count; i++)
        if (file->sections[i].header.sh_type == SHT_NOTE)
            id = build_id_in_notes(elf_getdata(file->sections[i].handle, NULL));
    GElf_Phdr segment;
    for (size_t i = 0; !id && segment_at(file, i, &segment); i++)
        if (segment.p_type == PT_NOTE)
            id = build_id_in_notes(
                elf_getdata_rawchunk(file->elf, segment.p_offset, segment.p_filesz,
                                     segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
    return id;
}

struct elf_file *elf_file_from_memory(const char *name, GBytes *image)
{
    g_autoptr(ElfFile) file = g_new0(struct elf_file, 1);
    file->path = g_strdup(name);
    file->bytes = g_bytes_ref(image);
    size_t size;
    const void *data = g_bytes_get_data(image, &size);
    elf_version(EV_CURRENT);
    file->elf = size ? elf_memory((char *)data, size) : NULL;
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB) {
        errno = ENOEXEC;
        return NULL;
    }
    file->machine = header.e_machine;
    file->entry = header.e_entry;
    index_sections(file, &header);
    file->build_id = find_build_id(file);
    return g_steal_pointer(&file);
}

struct elf_file *elf_file_open(const char *path)
{
    struct stat status;
    int fd = regular_file_open(path, &status);
    if (fd < 0)
        return NULL;
    g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, false, NULL);
    close(fd);
    if (!mapping) {
        errno = EIO;
        return NULL;
    }
    g_autoptr(GBytes) image = g_mapped_file_get_bytes(mapping);
    struct elf_file *file = elf_file_from_memory(path, image);
    if (file)
        file->status = status;
    return file;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    g_bytes_unref(file->bytes);
    g_free(file->sections);
    g_free(file->build_id);
    g_free(file->path);
    g_free(file);
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    /* In a .dwo file each type has a section of the same name as the unit's, before it or in a
     * group. */
    for (size_t i = file->section_count; i-- > 0;) {
        const struct elf_section *section = &file->sections[i];
        if (section->header.sh_flags & SHF_GROUP)
            continue;
        bool zipped = g_str_has_prefix(section->name, ".zdebug_");
        if (section->stored.size && strcmp(section->name + 2 * zipped, name + zipped) == 0)
            return section;
    }
    return NULL;
}

bool elf_file_section_holds(const struct elf_file *file, const char *name, const char *text)
{
    const struct elf_section *section = elf_file_section(file, name);
    return section && memmem(section->stored.data, section->stored.size, text, strlen(text));
}

const struct elf_section *elf_file_code_section(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const GElf_Shdr *header = &file->sections[i].header;
        if ((header->sh_flags & SHF_EXECINSTR) && address - header->sh_addr < header->sh_size)
            return &file->sections[i];
    }
    return NULL;
}

struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
    GElf_Phdr segment;
    for (size_t i = 0; segment_at(file, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return cursor_from(stored_at(file, segment.p_offset, segment.p_filesz),
                               address - segment.p_vaddr);
    return (struct cursor){0};
}

void elf_file_release(const struct elf_file *file, struct cursor span)
{
    uintptr_t offset = (uintptr_t)span.data - (uintptr_t)g_bytes_get_data(file->bytes, NULL);
    size_t into_page = offset % getpagesize();
    if (S_ISREG(file->status.st_mode) && stored_at(file, offset, span.size).size)
        madvise((uint8_t *)span.data - into_page, span.size + into_page, MADV_DONTNEED);
}
