#include "cli/export/firefox_tables.h"

#include "cli/export/facts.h"
#include "cli/export/labels.h"

#include <string.h>

enum { LIBRARY_RESOURCE = 1, GUID_DIGITS = 32 };

struct writer {
    const struct view *view;
    json_stream *json;
    struct numbering *strings;
    struct numbering *libraries; /* of modules; a library and its resource have the same number */
    struct numbering *sources;
    struct numbering *symbols; /* of a module and the address of a function in it */
    GArray *symbol_names;
    struct numbering *functions; /* of a view's function and a source, as for a function's lines */
    GArray *function_frames;     /* the first frame of each */
};

void firefox_open_table(json_stream *json, const char *key, uint32_t rows)
{
    json_open_object(json, key);
    json_put_integer(json, "length", rows);
}

/* A column with the same JSON in every row. */
static void put_same(json_stream *json, const char *key, const char *literal, uint32_t rows)
{
    FIREFOX_COLUMN(json, key, row, rows)
        json_put_literal(json, NULL, literal);
}

void firefox_put_categories(json_stream *json)
{
    static const struct {
        const char *name, *colour;
    } categories[CATEGORIES] = {
        [CATEGORY_OTHER] = {"Other", "grey"},
        [CATEGORY_USER] = {"My code", "orange"},
        [CATEGORY_LIBRARY] = {"Library", "lightblue"},
        [CATEGORY_ZONE] = {"Zone", "green"},
    };
    FIREFOX_COLUMN(json, "categories", i, CATEGORIES) {
        json_open_object(json, NULL);
        json_put_text(json, "name", categories[i].name);
        json_put_text(json, "color", categories[i].colour);
        json_put_literal(json, "subcategories", "[\"Other\"]");
        json_close(json);
    }
}

static void put_string_index(const struct writer *writer, const char *text)
{
    json_put_integer(writer->json, NULL, number_of_text(writer->strings, text ?: ""));
}

/* These three give -1 for none. */

static int64_t library_of(const struct writer *writer, const struct view_frame *frame)
{
    if (!view_module_of(writer->view, frame))
        return -1;
    return number_of_integer(writer->libraries, frame->module);
}

static int64_t source_of(const struct writer *writer, const struct view_frame *frame)
{
    return frame->file ? (int64_t)number_of_text(writer->sources, frame->file) : -1;
}

/* The profiler keeps addresses in 32 bits, which those of JIT code exceed. */
static int64_t address_of(const struct writer *writer, const struct view_frame *frame)
{
    if (!has_address(writer->view, frame) || frame->address > INT32_MAX)
        return -1;
    return frame->address;
}

/* The profiler marks a call as inlined only if its frames name the function that holds the code. */
static int64_t native_symbol_of(const struct writer *writer, const struct view_frame *frame)
{
    if (address_of(writer, frame) < 0)
        return -1;
    const struct profile *profile = writer->view->profile;
    const struct profile_location *location = PROFILE_AT(profile, location, frame->location);
    if (!location->function_address)
        return -1;
    uint32_t number =
        number_of(writer->symbols, key_of_pair(frame->module, location->function_address));
    if (number == writer->symbol_names->len) {
        const char *name = PROFILE_AT(profile, frame, location->first_frame)->function;
        name = name ?: frame->name;
        g_array_append_val(writer->symbol_names, name);
    }
    return number;
}

static uint32_t function_of(const struct writer *writer, const struct view_frame *frame)
{
    uint32_t number =
        number_of(writer->functions, key_of_pair(frame->function, source_of(writer, frame)));
    if (number == writer->function_frames->len)
        g_array_append_val(writer->function_frames, frame);
    return number;
}

static uint32_t inline_depth_of(const struct view *view, const struct view_frame *frame)
{
    if (!frame->inlined || !has_address(view, frame))
        return 0;
    uint32_t outermost = PROFILE_AT(view->profile, location, frame->location)->first_frame;
    return MIN(frame->profile_frame - outermost, UINT8_MAX);
}

static enum category category_of(const struct view_frame *frame)
{
    if (frame->kind != FRAME_CODE)
        return CATEGORY_OTHER;
    return frame->user ? CATEGORY_USER : CATEGORY_LIBRARY;
}

static void put_stacks(const struct writer *writer)
{
    json_stream *json = writer->json;
    uint32_t count = VIEW_COUNT(writer->view, node);
    const struct view_node *nodes = (const struct view_node *)writer->view->node_table->data;
    firefox_open_table(json, "stackTable", count);
    FIREFOX_COLUMN(json, "frame", i, count)
        json_put_integer(json, NULL, nodes[i].frame);
    FIREFOX_COLUMN(json, "prefixOffset", i, count)
        json_put_integer(json, NULL, nodes[i].parent == NO_INDEX ? 0 : i - nodes[i].parent);
    json_close(json);
}

static void put_frames(const struct writer *writer)
{
    json_stream *json = writer->json;
    uint32_t count = VIEW_COUNT(writer->view, frame);
    const struct view_frame *frames = (const struct view_frame *)writer->view->frame_table->data;
    firefox_open_table(json, "frameTable", count);
    FIREFOX_COLUMN(json, "func", i, count)
        json_put_integer(json, NULL, function_of(writer, &frames[i]));
    FIREFOX_COLUMN(json, "lib", i, count)
        json_put_integer(json, NULL, library_of(writer, &frames[i]));
    FIREFOX_COLUMN(json, "address", i, count)
        json_put_integer(json, NULL, address_of(writer, &frames[i]));
    FIREFOX_COLUMN(json, "nativeSymbol", i, count)
        json_put_known(json, NULL, native_symbol_of(writer, &frames[i]), -1);
    FIREFOX_COLUMN(json, "inlineDepth", i, count)
        json_put_integer(json, NULL, inline_depth_of(writer->view, &frames[i]));
    FIREFOX_COLUMN(json, "line", i, count)
        json_put_known(json, NULL, frames[i].line, 0);
    FIREFOX_COLUMN(json, "column", i, count)
        json_put_known(json, NULL, frames[i].column, 0);
    FIREFOX_COLUMN(json, "category", i, count)
        json_put_integer(json, NULL, category_of(&frames[i]));
    put_same(json, "subcategory", "0", count);
    put_same(json, "innerWindowID", "0", count);
    put_same(json, "originalLocation", "null", count);
    json_close(json);
}

static void put_functions(const struct writer *writer)
{
    json_stream *json = writer->json;
    uint32_t count = writer->function_frames->len;
    const struct view_frame **frames = (const struct view_frame **)writer->function_frames->data;
    firefox_open_table(json, "funcTable", count);
    FIREFOX_COLUMN(json, "name", i, count)
        put_string_index(writer, frames[i]->name);
    FIREFOX_COLUMN(json, "resource", i, count)
        json_put_integer(json, NULL, library_of(writer, frames[i]));
    FIREFOX_COLUMN(json, "source", i, count)
        json_put_known(json, NULL, source_of(writer, frames[i]), -1);
    FIREFOX_COLUMN(json, "lineNumber", i, count)
        json_put_known(json, NULL, first_line_of(writer->view, frames[i]), 0);
    put_same(json, "columnNumber", "null", count);
    put_same(json, "isJS", "false", count);
    put_same(json, "relevantForJS", "false", count);
    put_same(json, "originalLocation", "null", count);
    json_close(json);
}

static void put_native_symbols(const struct writer *writer)
{
    json_stream *json = writer->json;
    uint32_t count = writer->symbols->count;
    firefox_open_table(json, "nativeSymbols", count);
    FIREFOX_COLUMN(json, "libIndex", i, count) {
        uint32_t module = numbered_pair(writer->symbols, i).high;
        json_put_integer(json, NULL, number_of_integer(writer->libraries, module));
    }
    FIREFOX_COLUMN(json, "address", i, count)
        json_put_integer(json, NULL, numbered_pair(writer->symbols, i).low);
    FIREFOX_COLUMN(json, "name", i, count)
        put_string_index(writer, g_array_index(writer->symbol_names, const char *, i));
    put_same(json, "functionSize", "null", count);
    json_close(json);
}

static void put_sources(const struct writer *writer)
{
    json_stream *json = writer->json;
    uint32_t count = writer->sources->count;
    firefox_open_table(json, "sources", count);
    FIREFOX_COLUMN(json, "filename", i, count)
        put_string_index(writer, numbered_text(writer->sources, i));
    put_same(json, "id", "null", count);
    put_same(json, "startLine", "1", count);
    put_same(json, "startColumn", "1", count);
    put_same(json, "sourceMapURL", "null", count);
    put_same(json, "content", "null", count);
    json_close(json);
    json_put_literal(json, "sourceLocationTable",
                     "{\"length\":0,\"source\":[],\"line\":[],\"column\":[]}");
}

static const struct profile_module *module_of_library(const struct writer *writer, uint32_t number)
{
    return PROFILE_AT(writer->view->profile, module, numbered_integer(writer->libraries, number));
}

static void put_resources(const struct writer *writer)
{
    json_stream *json = writer->json;
    uint32_t count = writer->libraries->count;
    firefox_open_table(json, "resourceTable", count);
    FIREFOX_COLUMN(json, "name", i, count) {
        g_autofree char *name = g_path_get_basename(module_of_library(writer, i)->path);
        put_string_index(writer, name);
    }
    FIREFOX_COLUMN(json, "type", i, count)
        json_put_integer(json, NULL, LIBRARY_RESOURCE);
    put_same(json, "host", "null", count);
    json_close(json);
}

/* Symbol servers know a file by the first 16 bytes of its build id, read as a little-endian GUID,
 * and an age of 0. */
static void put_breakpad_id(json_stream *json, const char *build_id)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    char id[GUID_DIGITS + 2] = {[GUID_DIGITS] = '0'};
    size_t length = strlen(build_id);
    for (size_t digit = 0; digit < GUID_DIGITS; digit++) {
        size_t from = order[digit / 2] * 2 + digit % 2;
        id[digit] = from < length ? g_ascii_toupper(build_id[from]) : '0';
    }
    json_put_text(json, "breakpadId", id);
}

static void put_libraries(const struct writer *writer)
{
    json_stream *json = writer->json;
    FIREFOX_COLUMN(json, "libs", i, writer->libraries->count) {
        const struct profile_module *module = module_of_library(writer, i);
        g_autofree char *name = g_path_get_basename(module->path);
        json_open_object(json, NULL);
        json_put_text(json, "arch", ""); /* a profile does not record it */
        json_put_label(json, "name", name);
        json_put_label(json, "path", module->path);
        json_put_label(json, "debugName", name);
        json_put_label(json, "debugPath", module->debug_path ?: module->path);
        put_breakpad_id(json, module->build_id ?: "");
        json_put_text(json, "codeId", module->build_id);
        json_close(json);
    }
}

void firefox_put_tables(json_stream *json, const struct view *view, struct numbering *strings)
{
    g_auto(numbering) libraries = {0};
    g_auto(numbering) sources = {0};
    g_auto(numbering) symbols = {0};
    g_autoptr(GArray) symbol_names = g_array_new(false, false, sizeof(const char *));
    g_auto(numbering) functions = {0};
    g_autoptr(GArray) function_frames = g_array_new(false, false, sizeof(struct view_frame *));
    struct writer writer = {view,     json,         strings,    &libraries,     &sources,
                            &symbols, symbol_names, &functions, function_frames};
    /* Each table is written after those that add rows to it. */
    json_open_object(json, "shared");
    put_stacks(&writer);
    put_frames(&writer);
    put_functions(&writer);
    put_native_symbols(&writer);
    put_sources(&writer);
    put_resources(&writer);
    FIREFOX_COLUMN(json, "stringArray", i, strings->count)
        json_put_label(json, NULL, numbered_text(strings, i));
    json_close(json);
    put_libraries(&writer);
}
