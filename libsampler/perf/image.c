#include "perf/image.h"

#include "arch/cpu.h"
#include "unwind/debug_frame.h"

#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_IMAGE (UINT64_C(16) << 30)
enum { MOST_SEGMENTS = 256, MOST_SECTIONS = 4096, LARGEST_NOTES = 64 << 10 };
enum { LARGEST_UNINDEXED_TABLE = 128 << 20 };

static const Elf64_Phdr *segment_at(const struct image *image, guint index)
{
    return &g_array_index(image->segments, Elf64_Phdr, index);
}

static void find_build_id(struct image *image, Elf *elf, const GElf_Phdr *segment)
{
    Elf_Data *notes = elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz,
                                           segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
    GElf_Nhdr note;
    size_t name_at, id_at;
    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name_at, &id_at));)
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp((char *)notes->d_buf + name_at, "GNU", sizeof "GNU") == 0) {
            image->build_id_size = MIN(note.n_descsz, BUILD_ID_MAX);
            memcpy(image->build_id, (char *)notes->d_buf + id_at, image->build_id_size);
        }
}

static bool read_segments(struct image *image, Elf *elf)
{
    GElf_Ehdr header;
    image->entry = gelf_getehdr(elf, &header) ? header.e_entry : 0;
    image->start = UINT64_MAX;
    GElf_Phdr segment;
    for (int i = 0; i < MOST_SEGMENTS && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_GNU_EH_FRAME)
            image->unwind_index = segment.p_vaddr;
        if (segment.p_type == PT_NOTE && segment.p_filesz <= LARGEST_NOTES)
            find_build_id(image, elf, &segment);
        if (segment.p_type != PT_LOAD)
            continue;
        if (segment.p_filesz > LARGEST_IMAGE || segment.p_vaddr > UINT64_MAX / 2)
            return false;
        g_array_append_val(image->segments, segment);
        image->start = MIN(image->start, segment.p_vaddr / PAGE_BYTES * PAGE_BYTES);
        uint64_t last_page = (segment.p_vaddr + segment.p_filesz) / PAGE_BYTES;
        image->end = MAX(image->end, (last_page + 1) * PAGE_BYTES);
    }
    return image->end > image->start && image->end - image->start <= LARGEST_IMAGE;
}

static void copy_page(struct image *image, uint64_t page)
{
    const Elf64_Phdr *first = segment_at(image, 0);
    uint64_t bias = image->header_address - (first->p_vaddr - first->p_offset);
    for (guint i = 0; i < image->segments->len; i++) {
        const Elf64_Phdr *segment = segment_at(image, i);
        uint64_t from = MAX(page, segment->p_vaddr);
        uint64_t until = MIN(page + PAGE_BYTES, segment->p_vaddr + segment->p_filesz);
        uint64_t place =
            from + (image->header_address ? bias : segment->p_offset - segment->p_vaddr);
        if (from < until &&
            pread(image->fd, image->bytes + (from - image->start), until - from, (off_t)place) < 0)
            return;
    }
}

const void *image_read(struct image *image, uint64_t address, size_t size)
{
    if (image->own_index && address >= image->end) {
        uint64_t at = address - image->end, index_size = image->own_index->len * sizeof(int32_t);
        return at < index_size && size <= index_size - at ? image->own_index->data + at : NULL;
    }
    if (address < image->start || address >= image->end || size > image->end - address)
        return NULL;
    uint64_t at = address - image->start;
    for (uint64_t page = at / PAGE_BYTES; page * PAGE_BYTES < at + size; page++)
        if (!image->has_page[page]) {
            copy_page(image, image->start + page * PAGE_BYTES);
            image->has_page[page] = true;
        }
    return image->bytes + at;
}

static int compare_entries(const void *left, const void *right)
{
    const int32_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* gcc links static programs without .eh_frame_hdr, so this makes one. It takes each function's
 * start in the encoding that compilers use; libunwind checks the entry that it is led to. */
static void index_table(struct image *image, const GElf_Shdr *table)
{
    enum { HEADER_WORDS = 3, SIGNATURE = 0x3b031b01 };
    struct {
        uint32_t length, common_entry;
        int32_t function;
    } entry;
    GArray *index = g_array_new(false, true, sizeof(int32_t));
    g_array_set_size(index, HEADER_WORDS);
    const void *bytes;
    for (uint64_t at = table->sh_addr;
         at - table->sh_addr < table->sh_size && (bytes = image_read(image, at, sizeof entry));
         at += sizeof entry.length + entry.length) {
        memcpy(&entry, bytes, sizeof entry);
        if (entry.length == 0)
            break;
        uint64_t function = at + 2 * sizeof(uint32_t) + entry.function;
        int32_t pair[] = {(int32_t)(function - image->end), (int32_t)(at - image->end)};
        if (entry.common_entry)
            g_array_append_vals(index, pair, 2);
    }
    int32_t *words = (int32_t *)index->data;
    words[0] = SIGNATURE;
    words[2] = (int32_t)(index->len - HEADER_WORDS) / 2;
    qsort(words + HEADER_WORDS, words[2], 2 * sizeof *words, compare_entries);
    /* libunwind reads whole words, even of the last entry. */
    image->own_index = g_array_set_size(index, index->len + 2);
    image->unwind_index = image->end;
}

static void find_unindexed_table(struct image *image, Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0 || !gelf_getshdr(elf_getscn(elf, names), &header) ||
        header.sh_size > LARGEST_NOTES || header.sh_flags & SHF_COMPRESSED)
        return;
    for (size_t i = 1; i < MOST_SECTIONS && gelf_getshdr(elf_getscn(elf, i), &header); i++)
        if (g_strcmp0(elf_strptr(elf, names, header.sh_name), ".eh_frame") == 0) {
            if (header.sh_size <= LARGEST_UNINDEXED_TABLE)
                index_table(image, &header);
            return;
        }
}

/* libelf sizes its tables by the counts that a file claims. */
static bool has_modest_header(int fd, uint64_t address)
{
    Elf64_Ehdr header;
    return pread(fd, &header, sizeof header, (off_t)address) == sizeof header &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
           header.e_phnum <= MOST_SEGMENTS && (header.e_shnum || !header.e_shoff);
}

static struct image *image_create(int fd, uint64_t header_address)
{
    struct image *image = g_new(struct image, 1);
    *image = (struct image){fd, header_address,
                            .segments = g_array_new(false, false, sizeof(Elf64_Phdr))};
    elf_version(EV_CURRENT);
    char first_page[PAGE_BYTES] __attribute__((aligned(8)));
    Elf *elf = NULL;
    if (has_modest_header(fd, header_address)) {
        if (!header_address)
            elf = elf_begin(fd, ELF_C_READ, NULL);
        else if (pread(fd, first_page, PAGE_BYTES, (off_t)header_address) == PAGE_BYTES)
            elf = elf_memory(first_page, PAGE_BYTES);
    }
    void *bytes = elf && read_segments(image, elf)
                      ? mmap(NULL, image->end - image->start, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                      : MAP_FAILED;
    if (bytes != MAP_FAILED) {
        image->bytes = bytes;
        madvise(bytes, image->end - image->start, MADV_NOHUGEPAGE);
        image->has_page = g_malloc0((image->end - image->start) / PAGE_BYTES);
        if (!image->unwind_index)
            find_unindexed_table(image, elf);
    } else {
        g_clear_pointer(&image, image_destroy);
    }
    elf_end(elf);
    return image;
}

struct image *image_of_file(int fd)
{
    struct image *image = image_create(fd, 0);
    if (image)
        image->debug_frame = debug_frame_load(fd);
    return image;
}

struct image *image_in_memory(int fd, uint64_t header_address)
{
    return image_create(fd, header_address);
}

void image_destroy(struct image *image)
{
    if (image->bytes)
        munmap(image->bytes, image->end - image->start);
    if (image->own_index)
        g_array_unref(image->own_index);
    debug_frame_free(image->debug_frame);
    g_array_unref(image->segments);
    g_free(image->has_page);
    close(image->fd);
    g_free(image);
}

bool image_find_bias(const struct image *image, uint64_t start, uint64_t size, uint64_t offset,
                     uint64_t *bias)
{
    for (guint i = 0; i < image->segments->len; i++) {
        const Elf64_Phdr *segment = segment_at(image, i);
        if (segment->p_flags & PF_X && segment->p_offset < offset + size &&
            offset < segment->p_offset + segment->p_filesz) {
            *bias = start - offset - (segment->p_vaddr - segment->p_offset);
            return true;
        }
    }
    return false;
}
