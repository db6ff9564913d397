#include "view/frames.h"

#include "view/names/kernel_names.h"
#include "view/names/libc_names.h"
#include "view/names/names.h"
#include "view/names/paths.h"
#include "view/names/word_lists.h"
#include "view/namesakes.h"
#include "view/numbering.h"
#include "view/ownership.h"
#include "view/patterns.h"
#include "view/programs.h"
#include "view/runtimes.h"

#include <inttypes.h>
#include <string.h>

/* What is worked out once for each symbol, and each source file that it has lines in. */
struct symbol {
    const char *name, *full_name;
    const char *identity; /* equal for the clones of one function */
    bool user;
    uint32_t marks;
};

struct span {
    uint32_t first, count;
};

struct frames {
    struct view *view;
    GStringChunk *strings;
    GHashTable *short_paths;
    struct ownership *module_owners;
    bool *holds_libc; /* for each module: it is a static program */
    bool has_rust_main, has_jvm;
    GHashTable *namesakes; /* see namesakes_find */
    struct numbering symbol_numbers, function_numbers, frame_numbers;
    GArray *symbols;
    GArray *short_names; /* of each frame: --full-names does not change what a pattern matches */
    GArray *marked;      /* of struct marked_frame */
    struct span *spans;  /* in `marked`, for each location; empty until it is asked for */
};

static bool has_rust_main(const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, frame); i++) {
        const char *function = PROFILE_AT(profile, frame, i)->function;
        if (function && g_str_has_prefix(function, "std::rt::lang_start"))
            return true;
    }
    return false;
}

/* The module that a frame is named and judged by. */
static const struct profile_module *home_of(const struct frames *frames, uint32_t module,
                                            const struct profile_frame *source)
{
    static const struct profile_module libc = {.kind = MODULE_FILE, .path = "libc.so"};
    bool is_libcs = frames->holds_libc[module] && !source->file && source->function &&
                    !strpbrk(source->function, ":(") && !is_main(source->function);
    return is_libcs ? &libc : PROFILE_AT(frames->view->profile, module, module);
}

struct frames *frames_create(struct view *view)
{
    const struct profile *profile = view->profile;
    struct frames *frames = g_new(struct frames, 1);
    *frames = (struct frames){
        .view = view,
        .strings = g_string_chunk_new(1 << 14),
        .short_paths = short_paths_create(profile),
        .module_owners = ownership_of_modules(view->options, profile),
        .holds_libc = find_static_programs(profile),
        .has_rust_main = has_rust_main(profile),
        .has_jvm = profile_has_runtime(profile, RUNTIME_JAVA),
        .namesakes = namesakes_find(profile),
        .symbols = g_array_new(false, false, sizeof(struct symbol)),
        .short_names = g_array_new(false, false, sizeof(const char *)),
        .marked = g_array_new(false, false, sizeof(struct marked_frame)),
        .spans = g_new0(struct span, PROFILE_COUNT(profile, location)),
    };
    locate_projects(profile, frames->module_owners);
    return frames;
}

void frames_destroy(struct frames *frames)
{
    g_string_chunk_free(frames->strings);
    g_hash_table_unref(frames->short_paths);
    g_hash_table_unref(frames->namesakes);
    g_free(frames->module_owners);
    g_free(frames->holds_libc);
    numbering_clear(&frames->symbol_numbers);
    numbering_clear(&frames->function_numbers);
    numbering_clear(&frames->frame_numbers);
    g_array_unref(frames->symbols);
    g_array_unref(frames->short_names);
    g_array_unref(frames->marked);
    g_free(frames->spans);
    g_free(frames);
}

const char *frames_keep(struct frames *frames, const char *text)
{
    return g_string_chunk_insert_const(frames->strings, text);
}

static const char *keep(struct frames *frames, char *text)
{
    const char *kept = frames_keep(frames, text);
    g_free(text);
    return kept;
}

static const char *module_name(const struct profile_module *module)
{
    return module->path && *module->path ? path_basename(module->path) : "[anonymous]";
}

/* A nameless function goes by where it starts, so that its addresses make one row. */
static uint64_t function_start(const struct profile_location *location)
{
    return location->function_address ? location->function_address : location->address;
}

static const char *identity_of(struct frames *frames, const struct profile_module *module,
                               const struct profile_frame *source, const char *name)
{
    bool merges_spellings = !frames->view->options->full_names;
    if (is_libc(module) && merges_spellings)
        return name;
    g_autofree char *whole = name_without_clone(source->function);
    /* A function's lambdas may all have one name, and one lambda another where it is inlined. */
    if (name_is_nameless(name) && source->function_line)
        return keep(frames, g_strdup_printf("%s:%u", merges_spellings ? name : whole,
                                            source->function_line));
    return frames_keep(frames, whole);
}

static char *short_name_in(const struct profile_module *module, const char *function)
{
    if (is_sprof(module) && !g_str_has_prefix(function, "sprof_"))
        return g_strdup("[sprof]");
    /* With debug data, qsort has its own frame back. */
    if (module->symbols == SYMBOLS_DWARF && g_str_equal(function, "qsort_r"))
        return g_strdup(function);
    return is_libc(module) ? name_in_libc(function) : name_shorten(function);
}

/* A body that many functions share shows the first few. */
static char *short_shared_names(const struct profile_module *module, const char *function)
{
    enum { MOST_SHOWN = 3 };
    g_auto(GStrv) all = g_strsplit(function, SHARED_NAMES_SEPARATOR, -1);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *text = g_string_new(NULL);
    for (char **whole = all; *whole; whole++) {
        char *name = short_name_in(module, *whole);
        if (g_hash_table_add(seen, name) && g_hash_table_size(seen) <= MOST_SHOWN)
            g_string_append_printf(text, "%s%s", text->len ? SHARED_NAMES_SEPARATOR : "", name);
    }
    if (g_hash_table_size(seen) > MOST_SHOWN)
        g_string_append_printf(text, SHARED_NAMES_SEPARATOR "%u more",
                               g_hash_table_size(seen) - MOST_SHOWN);
    return g_string_free(text, false);
}

static struct symbol name_symbol(struct frames *frames, const struct profile_location *location,
                                 const struct profile_frame *source)
{
    const struct profile_module *module = home_of(frames, location->module, source);
    const char *whole = source->function
                            ? source->function
                            : keep(frames, g_strdup_printf("%s+0x%" PRIx64, module_name(module),
                                                           function_start(location)));
    if (source->function && source->is_shared)
        return (struct symbol){.name = keep(frames, short_shared_names(module, whole)),
                               .full_name = whole,
                               .identity = whole};
    /* A JIT's names follow no language's grammar, but for Java's signatures. */
    bool is_signature = frames->has_jvm && strchr(whole, '.') && g_str_has_suffix(whole, ")");
    if (!source->function || *whole == '[' || (module->kind == MODULE_ANONYMOUS && !is_signature))
        return (struct symbol){.name = whole, .full_name = whole, .identity = whole};
    const char *name = keep(frames, short_name_in(module, whole));
    return (struct symbol){
        .name = name, .full_name = whole, .identity = identity_of(frames, module, source, name)};
}

/* Compilers call these artificial too, but their lines are the user's. */
static bool holds_users_lines(const char *name)
{
    return name_is_nameless(name) || strstr(name, "static_initialization") ||
           g_str_has_prefix(name, "__cxx_global_var_init");
}

static uint32_t wait_marks(const char *name)
{
    /* clang-format off */
    static const char *const contending[] = {
        "mutex_lock", "mutex_timedlock", "mutex_clocklock", "Mutex::lock", "rwlock", "RwLock",
        "pthread_barrier", "Barrier::wait", "flock", "lockf", "fcntl", "lll_lock_wait",
        "ObjectMonitor::Enter", "ObjectMonitor::enter", NULL};
    /* clang-format on */
    static const char *const listening[] = {"poll", "select", "accept", NULL};
    static const char *const joining[] = {"join",       "waitpid", "waitid",       "wait3", "wait4",
                                          "sigsuspend", "sigwait", "sigtimedwait", NULL};
    return contains_any(name, contending)  ? MARK_CONTENDS
           : contains_any(name, listening) ? MARK_LISTENS
           : contains_any(name, joining) || g_str_equal(name, "wait") || g_str_equal(name, "pause")
               ? MARK_JOINS
               : 0;
}

static uint32_t symbol_marks(const struct symbol *symbol, const struct profile_module *module,
                             const struct profile_frame *source)
{
    if (module->kind == MODULE_KERNEL)
        return kernel_name_dispatches(symbol->name) ? MARK_DISPATCHES : 0;
    bool stays = symbol->user && (!source->generated || holds_users_lines(symbol->name));
    bool is_internal = *symbol->name == '_' || strstr(symbol->name, "::_");
    bool explains = is_libc(module)
                        ? libc_name_explains(symbol->name)
                        : source->function && !source->inlined && !source->is_stub && !is_internal;
    return (stays ? MARK_STAYS : 0) | (symbol->user && source->function ? MARK_TELLING : 0) |
           (!symbol->user && is_start_up_code(symbol->name) ? MARK_START_UP : 0) |
           (is_openmp_runtime(module) ? MARK_OPENMP : 0) | (explains ? MARK_EXPLAINS : 0) |
           (is_sprof(module) ? MARK_SPROF : 0) |
           (symbol->user ? MARK_USER : wait_marks(symbol->name));
}

/* Not the standard library's code, or the compiler's, that is part of it. */
static bool is_librarys_own(const struct view *view, const struct profile_frame *source)
{
    struct ownership as_users = {.user = true, .rule = OWNED_BY_MODULE};
    return source->function && !source->generated &&
           ownership_of_frame(view->options, as_users, source).user;
}

static bool is_users(const struct frames *frames, uint32_t module,
                     const struct profile_frame *source)
{
    struct ownership owner =
        ownership_of_frame(frames->view->options, frames->module_owners[module], source);
    if (owner.rule != OWNED_BY_OPTION && is_libc(home_of(frames, module, source)))
        return false;
    if (owner.rule == OWNED_BY_OPTION ||
        PROFILE_AT(frames->view->profile, module, module)->symbols != SYMBOLS_PERF_MAP)
        return owner.user;
    return !is_runtimes_code(source, frames->has_jvm);
}

static struct symbol symbol_of(struct frames *frames, const struct profile_location *location,
                               const struct profile_frame *source)
{
    uint32_t traits = source->function_line << 4 | source->inlined << 3 | source->generated << 2 |
                      source->is_stub << 1 | !source->function;
    struct key key = key_of_pair(location->module, traits);
    key.first = source->function ? source->function : GSIZE_TO_POINTER(function_start(location));
    key.second = source->file;
    uint32_t number = number_of(&frames->symbol_numbers, key);
    if (number == frames->symbols->len) {
        const struct view *view = frames->view;
        struct symbol symbol = name_symbol(frames, location, source);
        struct ownership owner = frames->module_owners[location->module];
        symbol.user = is_users(frames, location->module, source);
        symbol.marks = symbol_marks(&symbol, home_of(frames, location->module, source), source);
        if (owner.rule == OWNED_BY_SYSTEM_FOLDER && !symbol.user)
            symbol.marks |= MARK_PACKAGE | (is_librarys_own(view, source) ? MARK_OPENS : 0);
        /* rustc writes a C main, with no lines, that only starts its runtime. */
        if (frames->has_rust_main && !source->file && strcmp(symbol.name, "main") == 0)
            symbol.marks = MARK_START_UP;
        g_array_append_val(frames->symbols, symbol);
    }
    return g_array_index(frames->symbols, struct symbol, number);
}

static uint32_t pattern_marks(const struct view_options *options, const struct frame_names *names)
{
    return (patterns_match_frame(options->root, names) ? MARK_ROOT : 0) |
           (patterns_match_frame(options->focus, names) ? MARK_FOCUS : 0) |
           (patterns_match_frame(options->ignore, names) ? MARK_IGNORE : 0) |
           (patterns_match_frame(options->hide, names) ? MARK_HIDE : 0) |
           (patterns_match_frame(options->callers, names) ? MARK_STAYS : 0);
}

/* The view's frame with this key, which `frame` becomes if there is none yet. */
static uint32_t intern_frame(struct frames *frames, struct key function, struct key position,
                             struct view_frame frame, const char *short_name)
{
    struct view *view = frames->view;
    frame.function = number_of(&frames->function_numbers, function);
    view->function_count = frames->function_numbers.count;
    position.first = GUINT_TO_POINTER(frame.function);
    uint32_t number = number_of(&frames->frame_numbers, position);
    if (number == VIEW_COUNT(view, frame)) {
        g_array_append_val(view->frame_table, frame);
        g_array_append_val(frames->short_names, short_name);
    }
    struct view_frame *merged = VIEW_AT(view, frame, number);
    merged->inlined &= frame.inlined;
    merged->tail_call &= frame.tail_call;
    merged->user |= frame.user;
    return number;
}

uint32_t frames_label(struct frames *frames, enum frame_kind kind, const char *label)
{
    const char *name = frames_keep(frames, label);
    struct view_frame frame = {.kind = kind,
                               .name = name,
                               .full_name = name,
                               .module = NO_INDEX,
                               .location = NO_INDEX,
                               .profile_frame = NO_INDEX};
    return intern_frame(frames, (struct key){name, NULL, kind}, (struct key){0}, frame, name);
}

/* At file or module granularity the place stands in for the function. */
static uint32_t intern_place(struct frames *frames, struct view_frame frame)
{
    const struct profile_module *module = PROFILE_AT(frames->view->profile, module, frame.module);
    bool by_file = frame.file && frames->view->options->granularity == GRANULARITY_FILE;
    const char *name = by_file ? frame.short_path : module_name(module);
    frame.full_name = by_file ? frame.file : module->path ? module->path : name;
    frame.name = frames->view->options->full_names ? frame.full_name : name;
    frame.file = by_file ? frame.file : NULL;
    frame.short_path = by_file ? frame.short_path : NULL;
    frame.line = frame.column = 0;
    frame.inlined = frame.tail_call = frame.has_namesake = false;
    frame.named = true;
    return intern_frame(frames, (struct key){.first = frame.full_name}, (struct key){0}, frame,
                        name);
}

static uint32_t intern_code(struct frames *frames, struct view_frame frame,
                            const struct symbol *symbol, const struct profile_frame *source,
                            uint32_t inlining_depth)
{
    const struct view *view = frames->view;
    const struct profile_module *module = PROFILE_AT(view->profile, module, frame.module);
    /* Static functions may share a name; libc's variants of one function do not share a file. */
    const char *home = is_libc(module) ? NULL : source->function_file;
    struct key function = {symbol->identity, home, (uintptr_t)module->path};
    struct key position = {0};
    switch (view->options->granularity) {
    case GRANULARITY_ADDRESS:
        position.number = (uint64_t)frame.location << 32 | inlining_depth;
        break;
    case GRANULARITY_LINE:
        position = (struct key){.second = frame.file, .number = frame.line};
        break;
    case GRANULARITY_FUNCTION:
        frame.line = frame.column = 0;
        break;
    case GRANULARITY_FILE:
    case GRANULARITY_MODULE:
        return intern_place(frames, frame);
    }
    return intern_frame(frames, function, position, frame, symbol->name);
}

static struct marked_frame mark_frame(struct frames *frames, uint32_t location_index,
                                      uint32_t inlining_depth)
{
    static const struct profile_frame unknown;
    const struct view *view = frames->view;
    const struct profile_location *location = PROFILE_AT(view->profile, location, location_index);
    const struct profile_module *module = PROFILE_AT(view->profile, module, location->module);
    if (module->kind == MODULE_GAP)
        return (struct marked_frame){frames_label(frames, FRAME_GAP, "[frames not recorded]"),
                                     MARK_STAYS};
    uint32_t index = location->frame_count ? location->first_frame + inlining_depth : NO_INDEX;
    const struct profile_frame *source =
        index == NO_INDEX ? &unknown : PROFILE_AT(view->profile, frame, index);
    struct symbol symbol = symbol_of(frames, location, source);
    uint64_t namesake = namesake_number(frames->namesakes, location, source);
    if (namesake && !is_libc(module))
        symbol.identity = keep(frames, g_strdup_printf("%s@%" PRIu64, symbol.identity, namesake));
    struct view_frame frame = {
        .name = view->options->full_names ? symbol.full_name : symbol.name,
        .full_name = symbol.full_name,
        .file = source->file,
        .short_path = g_hash_table_lookup(frames->short_paths, source->file),
        .line = source->line,
        .column = source->column,
        .module = location->module,
        .location = location_index,
        .profile_frame = index,
        .address = location->address,
        .named = source->function != NULL,
        .inlined = source->inlined,
        .tail_call = location->tail_call,
        .has_namesake = namesake != 0,
        .user = symbol.user,
    };
    if (module->kind == MODULE_KERNEL && location->address == KERNEL_UNPLACED)
        symbol.marks = MARK_STAYS;
    struct frame_names names = {symbol.name, symbol.full_name, source->file, module->path,
                                source->line};
    return (struct marked_frame){intern_code(frames, frame, &symbol, source, inlining_depth),
                                 symbol.marks | pattern_marks(view->options, &names)};
}

const struct marked_frame *frames_of_location(struct frames *frames, uint32_t location,
                                              uint32_t *count)
{
    struct span *span = &frames->spans[location];
    if (span->count == 0) {
        span->first = frames->marked->len;
        span->count = MAX(1, PROFILE_AT(frames->view->profile, location, location)->frame_count);
        for (uint32_t depth = 0; depth < span->count; depth++) {
            struct marked_frame marked = mark_frame(frames, location, depth);
            g_array_append_val(frames->marked, marked);
        }
    }
    *count = span->count;
    return &g_array_index(frames->marked, struct marked_frame, span->first);
}

const char *frames_short_name(const struct frames *frames, uint32_t frame)
{
    return g_array_index(frames->short_names, const char *, frame);
}

bool frames_match(const struct frames *frames, uint32_t frame, const GPtrArray *patterns)
{
    const struct view *view = frames->view;
    const struct view_frame *shown = VIEW_AT(view, frame, frame);
    struct frame_names names = {
        frames_short_name(frames, frame), shown->full_name, shown->file,
        shown->module == NO_INDEX ? NULL : PROFILE_AT(view->profile, module, shown->module)->path,
        shown->line};
    return shown->kind == FRAME_CODE && patterns_match_frame(patterns, &names);
}
