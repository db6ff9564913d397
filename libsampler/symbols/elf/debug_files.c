#include "symbols/elf/debug_files.h"

#include "symbols/elf/module_file.h"
#include "symbols/lookup/downloads.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* A file is known by its build id or, without one, by the checksum in a debuglink. */
struct search {
    const char *root; /* of the file system to look in; NULL for our own */
    const char *build_id;
    uint32_t checksum;
    struct elf_file *found;
    struct elf_file *without_dwarf; /* the right file, with at most a symbol table */
    char *mismatched;               /* a file of the right name, from another build */
};

typedef struct search Search;

static void search_clear(Search *search)
{
    g_clear_pointer(&search->found, elf_file_close);
    g_clear_pointer(&search->without_dwarf, elf_file_close);
    g_free(search->mismatched);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static bool has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".debug_str");
}

/* DWARF 5's .debug_sup: a version, a flag, a path, and an id after its one-byte length. */
static struct cursor link_in_debug_sup(const struct elf_file *file, bool is_supplement)
{
    const struct elf_section *section = elf_file_section(file, ".debug_sup");
    if (!section || cursor_integer(section->stored, 2, 1) != is_supplement)
        return (struct cursor){0};
    return cursor_from(section->stored, 3);
}

/* The id that follows a link's path, after `gap` more bytes. */
static char *id_in_link(struct cursor link, size_t gap)
{
    const char *path = cursor_string_at(link, 0);
    return path ? cursor_to_hex(cursor_from(link, strlen(path) + 1 + gap)) : NULL;
}

static bool is_wanted(const struct search *search, const struct elf_file *file)
{
    if (search->build_id) {
        g_autofree char *supplement_id = id_in_link(link_in_debug_sup(file, true), 1);
        return g_strcmp0(supplement_id ? supplement_id : file->build_id, search->build_id) == 0;
    }
    size_t size;
    const void *bytes = g_bytes_get_data(file->bytes, &size);
    return libdeflate_crc32(0, bytes, size) == search->checksum;
}

/* Takes `path`. */
static void try_path(struct search *search, char *path)
{
    g_autofree char *whole = g_strconcat(search->root ?: "", path, NULL);
    struct elf_file *file = path && !search->found ? elf_file_open(whole) : NULL;
    g_free(path);
    if (!file)
        return;
    if (!is_wanted(search, file)) {
        g_free(search->mismatched);
        search->mismatched = g_strdup(file->path);
        elf_file_close(file);
    } else if (has_dwarf(file)) {
        search->found = file;
    } else {
        g_clear_pointer(&search->without_dwarf, elf_file_close);
        search->without_dwarf = file;
    }
}

static GStrv debug_folders(void)
{
    const char *own = g_getenv("SPROF_DEBUG_PATH");
    g_autofree char *all = g_strjoin(":", SYSTEM_DEBUG_FOLDER, own && *own ? own : NULL, NULL);
    return g_strsplit(all, ":", -1);
}

static void try_build_id_folders(struct search *search)
{
    if (!search->build_id || strlen(search->build_id) < 4)
        return;
    g_auto(GStrv) folders = debug_folders();
    for (char **folder = folders; *folder; folder++)
        try_path(search, g_strdup_printf("%s/.build-id/%.2s/%s.debug", *folder, search->build_id,
                                         search->build_id + 2));
}

/* In each folder: at the file's own path, less any /usr/lib/debug; in .dwz/; and at the top. */
static void try_names_in_folders(struct search *search, const char *path)
{
    bool in_system = g_str_has_prefix(path, SYSTEM_DEBUG_FOLDER "/");
    g_autofree char *name = g_path_get_basename(path);
    g_auto(GStrv) folders = debug_folders();
    for (char **folder = folders; search->build_id && *folder; folder++) {
        try_path(search, g_build_filename(*folder, path, NULL));
        if (in_system)
            try_path(search, g_build_filename(*folder, path + strlen(SYSTEM_DEBUG_FOLDER), NULL));
        try_path(search, g_build_filename(*folder, ".dwz", name, NULL));
        try_path(search, g_build_filename(*folder, name, NULL));
    }
}

static char *real_folder_of(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_path_get_dirname(real ? real : path);
}

/* A debuglink holds a name, padding to four bytes, and a checksum. */
static void try_debuglink(struct search *search, const struct elf_file *program)
{
    const struct elf_section *link = elf_file_section(program, ".gnu_debuglink");
    const char *name = link ? cursor_string_at(link->stored, 0) : NULL;
    if (!name)
        return;
    search->checksum = cursor_integer(link->stored, (strlen(name) + 4) & ~(size_t)3, 4);
    g_autofree char *beside = real_folder_of(program->path);
    try_path(search, g_build_filename(beside, name, NULL));
    try_path(search, g_build_filename(beside, ".debug", name, NULL));
    g_autofree char *as_named = g_path_get_dirname(program->path);
    g_auto(GStrv) folders = debug_folders();
    for (char **folder = folders; *folder; folder++) {
        try_path(search, g_build_filename(*folder, as_named, name, NULL));
        try_path(search, g_build_filename(*folder, beside, name, NULL));
        try_path(search, g_build_filename(*folder, name, NULL));
    }
}

static void try_debuginfod(struct search *search, const char *for_path, struct lookup *lookup)
{
    if (!search->found && search->build_id && downloads_are_on())
        try_path(search, download_debug_file(search->build_id, for_path, lookup));
}

static void try_local_files(struct search *search, const struct profile_module *module,
                            const struct elf_file *program)
{
    search->build_id = program ? program->build_id : module->build_id;
    try_build_id_folders(search);
    if (program)
        try_debuglink(search, program);
    if (search->found || !search->build_id || module->kind != MODULE_FILE)
        return;
    /* These are guesses, so another build's file there is not worth a note. */
    char *mismatched = g_steal_pointer(&search->mismatched);
    g_autofree char *with_suffix = g_strconcat(module->path, ".debug", NULL);
    try_path(search, g_strdup(with_suffix));
    try_names_in_folders(search, with_suffix);
    try_names_in_folders(search, module->path);
    g_free(search->mismatched);
    search->mismatched = mismatched;
}

char *find_debug_file_under(const char *root, const struct profile_module *module,
                            const char *program_path)
{
    g_autoptr(ElfFile) program = module_file_open_at(module, program_path, NULL);
    g_auto(Search) search = {.root = root};
    if (program && !has_dwarf(program))
        try_local_files(&search, module, program);
    return search.found ? g_strdup(search.found->path) : NULL;
}

const struct elf_file *find_debug_file(const struct profile_module *module,
                                       const struct elf_file *program, const char *kept_path,
                                       struct lookup *lookup)
{
    if (program && has_dwarf(program))
        return program;
    struct search search = {0};
    try_local_files(&search, module, program);
    try_path(&search, g_strdup(kept_path));
    if (module->kind == MODULE_FILE)
        try_debuginfod(&search, module->path, lookup);
    if (search.found)
        return search.found;
    if (search.mismatched && program && !search.without_dwarf)
        lookup_note(lookup, "%s belongs to another build of %s, so it was not used",
                    search.mismatched, program->path);
    return search.without_dwarf;
}

/* Returns the path that the link gives, or NULL if there is none. The caller frees the search's id.
 */
static const char *try_local_supplement(struct search *search, const struct elf_file *debug)
{
    const struct elf_section *gnu_link = elf_file_section(debug, ".gnu_debugaltlink");
    struct cursor link = gnu_link ? gnu_link->stored : link_in_debug_sup(debug, false);
    if (!(search->build_id = id_in_link(link, gnu_link ? 0 : 1)))
        return NULL;
    const char *path = cursor_string_at(link, 0);
    g_autofree char *beside = real_folder_of(debug->path);
    g_autofree char *name = g_path_get_basename(path);
    try_path(search, g_build_filename(g_path_is_absolute(path) ? "" : beside, path, NULL));
    try_path(search, g_build_filename(beside, name, NULL));
    try_build_id_folders(search);
    try_names_in_folders(search, path);
    return path;
}

const struct elf_file *find_supplement(const struct elf_file *debug, struct lookup *lookup)
{
    struct search search = {0};
    const char *path = try_local_supplement(&search, debug);
    if (!path)
        return NULL;
    try_debuginfod(&search, path, lookup);
    if (!search.found) {
        lookup->lacks_debug_parts = true;
        lookup_note(lookup, "%s needs the dwz file %s, which is missing or from another build",
                    debug->path, path);
    }
    return search.found;
}

static bool parts_are_here(const struct profile_module *module, const struct elf_file *debug)
{
    g_auto(Search) search = {0};
    try_local_supplement(&search, debug);
    g_free((char *)search.build_id);
    g_autofree char *package = g_strconcat(module->path, ".dwp", NULL);
    return search.found || access(package, R_OK) == 0;
}

bool has_new_debug_data(const struct profile_module *module)
{
    if (module->kind != MODULE_FILE ||
        (module->symbols == SYMBOLS_DWARF && !module->lacks_debug_parts))
        return false;
    if (module->build_id && !module->asked_servers && downloads_are_on())
        return true;
    g_autoptr(ElfFile) program = module_file_open(module, NULL);
    if (program &&
        (module->symbols == SYMBOLS_MISSING_FILE || module->symbols == SYMBOLS_CHANGED_FILE))
        return true;
    /* Stripping keeps the build id, so the whole file may have been put in its place. */
    if (program && module->file_size && (uint64_t)program->status.st_size > module->file_size)
        return true;
    if (program && has_dwarf(program))
        return module->lacks_debug_parts && parts_are_here(module, program);
    g_auto(Search) search = {0};
    try_local_files(&search, module, program);
    const struct elf_file *debug = search.found ?: search.without_dwarf;
    if (module->lacks_debug_parts)
        return debug && parts_are_here(module, debug);
    return debug && g_strcmp0(debug->path, module->debug_path) != 0;
}
