#include "symbols/dwarf/files.h"

#include "symbols/dwarf/lines.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct file_entry {
    const char *compilation_folder, *folder, *name;
    const char *path; /* once it has been asked for */
};

struct file_table {
    size_t count;
    struct file_entry entries[];
};

static char *resolve_dots(const char *path)
{
    if (g_path_is_absolute(path))
        return g_canonicalize_filename(path, "/");
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **part = parts; *part; part++)
        if (g_str_equal(*part, "..") && kept->len && !g_str_equal(kept->pdata[kept->len - 1], ".."))
            g_ptr_array_set_size(kept, kept->len - 1);
        else if (**part && !g_str_equal(*part, "."))
            g_ptr_array_add(kept, *part);
    g_ptr_array_add(kept, NULL);
    return g_strjoinv("/", (char **)kept->pdata);
}

static char *joined_path(const struct file_entry *file)
{
    const char *folder = g_path_is_absolute(file->name) ? "" : file->folder;
    bool is_whole = g_path_is_absolute(file->name) || g_path_is_absolute(folder);
    g_autofree char *joined =
        g_build_filename(is_whole ? "" : file->compilation_folder, folder, file->name, NULL);
    char *path = resolve_dots(joined);
    /* After a symbolic link, ".." leads elsewhere than it seems to: /bin/../lib/../include. */
    if (g_path_is_absolute(joined) && strstr(joined, "/../") && access(path, F_OK) != 0) {
        char *real = realpath(joined, NULL);
        if (real) {
            g_free(path);
            return real;
        }
    }
    return path;
}

/* The paths are joined here because libdwarf does that in a static buffer of 300 bytes. */
static struct file_table *read_file_table(struct unit *unit, Dwarf_Line_Context table,
                                          unsigned version)
{
    Dwarf_Signed first = 0, count = 0, end = 0;
    DWARF_CALL(unit->handle, dwarf_srclines_files_indexes, table, &first, &count, &end);
    struct file_table *files = g_malloc0(sizeof *files + end * sizeof(struct file_entry));
    files->count = end;
    const char *compilation_folder = die_string(unit->root, DW_AT_comp_dir);
    for (Dwarf_Signed i = first; i < end; i++) {
        struct file_entry *file = &files->entries[i];
        Dwarf_Unsigned folder = 0;
        DWARF_CALL(unit->handle, dwarf_srclines_files_data_b, table, i, &file->name, &folder, NULL,
                   NULL, NULL);
        /* Folder 0 is the compilation folder, which only version 5 lists. */
        if (folder != 0 || version >= 5)
            DWARF_CALL(unit->handle, dwarf_srclines_include_dir_data, table, folder, &file->folder);
        bool is_listed = folder == 0 && file->folder && *file->folder;
        file->compilation_folder = compilation_folder && !is_listed ? compilation_folder : "";
        file->folder = file->folder ? file->folder : "";
    }
    return files;
}

/* libdwarf runs a table's whole program before it gives the files, so it is shown just the header.
 */
static void show_header(struct unit *unit, struct line_table table)
{
    uint8_t *shown = unit->line_headers + table.offset;
    memcpy(shown, table.header.data, table.header.size);
    uint64_t length = table.header.size - table.length_size;
    size_t size = table.length_size == 4 ? 4 : 8;
    memcpy(shown + table.length_size - size, &length, size);
}

static struct file_table *load_file_table(struct unit *unit, struct line_table table)
{
    show_header(unit, table);
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    Dwarf_Line_Context context;
    if (!DWARF_CALL(unit->handle, dwarf_srclines_b, unit->root.entry, &version, &table_count,
                    &context)) {
        unit->reader->failed = true;
        return NULL;
    }
    struct file_table *files = read_file_table(unit, context, version);
    dwarf_srclines_dealloc_b(context);
    g_hash_table_insert(unit->reader->file_tables, (void *)table.header.data, files);
    return files;
}

/* After dwz, many units share a table. */
static struct file_table *files_of(struct unit *unit)
{
    if (unit->files || unit->sections->is_split)
        return unit->files;
    struct line_table table = unit_line_table(unit);
    unit->files = g_hash_table_lookup(unit->reader->file_tables, table.header.data);
    if (!unit->files && table.header.size)
        unit->files = load_file_table(unit, table);
    return unit->files;
}

const char *unit_file_path(struct unit *unit, uint64_t number)
{
    struct file_table *files = files_of(unit->skeleton);
    if (!files || number >= files->count) {
        unit->reader->failed |= files && number != 0;
        return NULL;
    }
    struct file_entry *file = &files->entries[number];
    unit->reader->failed |= file->name && !*file->name;
    if (!file->path && file->name) {
        char *path = joined_path(file);
        if (!(file->path = g_hash_table_lookup(unit->reader->paths, path)))
            g_hash_table_add(unit->reader->paths, (char *)(file->path = path));
        else
            g_free(path);
    }
    return file->path;
}
