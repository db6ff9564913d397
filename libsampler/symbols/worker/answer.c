#include "symbols/worker/answer.h"

#include "symbols/lookup/demangle.h"

#include <string.h>

/* A header, the places, their frames in order, and the strings. Texts are indexes of strings,
 * counted from 1; 0 is NULL. */
struct answer_header {
    uint32_t place_count, frame_count, string_count, strings_size;
    uint32_t source, debug_path, note, unused;
};

struct answer_place {
    uint64_t function_address, function_size, frame_count;
};

enum frame_text { FUNCTION, LINKAGE_NAME, SOURCE_FILE, FUNCTION_FILE, FRAME_TEXTS };

struct answer_frame {
    uint32_t texts[FRAME_TEXTS];
    uint32_t line, column, function_line;
    uint16_t generated, is_stub;
};

struct encoder {
    GByteArray *places, *frames, *strings;
    GHashTable *string_indexes;   /* by pointer: frames share their strings */
    GHashTable *symbol_functions; /* likewise */
};

static uint32_t encode_text(struct encoder *encoder, const char *text)
{
    if (!text)
        return 0;
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(encoder->string_indexes, text));
    if (!index) {
        index = g_hash_table_size(encoder->string_indexes) + 1;
        g_hash_table_insert(encoder->string_indexes, (char *)text, GUINT_TO_POINTER(index));
        g_byte_array_append(encoder->strings, (const uint8_t *)text, strlen(text) + 1);
    }
    return index;
}

static const struct function *function_of_symbol(struct encoder *encoder, const char *symbol)
{
    struct function *function = g_hash_table_lookup(encoder->symbol_functions, symbol);
    if (!function) {
        const char *demangled = symbol ? demangle_symbol(symbol) : NULL;
        function = g_new(struct function, 1);
        *function = (struct function){demangled ? demangled : symbol, .linkage_name = symbol};
        g_hash_table_insert(encoder->symbol_functions, (char *)symbol, function);
    }
    return function;
}

static void encode_frame(struct encoder *encoder, const struct function *function,
                         struct source_position position, bool is_stub)
{
    struct answer_frame frame = {
        .texts = {[FUNCTION] = encode_text(encoder, function->name),
                  [LINKAGE_NAME] = encode_text(encoder, function->linkage_name),
                  [SOURCE_FILE] = encode_text(encoder, position.file),
                  [FUNCTION_FILE] = encode_text(encoder, function->file)},
        .line = position.line,
        .column = position.column,
        .function_line = function->line,
        .generated = function->generated,
        .is_stub = is_stub,
    };
    g_byte_array_append(encoder->frames, (const uint8_t *)&frame, sizeof frame);
}

/* Callers first. Returns the number of frames. */
static uint32_t encode_scope(struct encoder *encoder, const struct place *place,
                             const struct scope *scope, struct source_position position)
{
    bool is_inlined = scope && scope->caller;
    uint32_t callers = is_inlined ? encode_scope(encoder, place, scope->caller, scope->call) : 0;
    bool by_dwarf = is_inlined || (scope && scope->function->name);
    encode_frame(encoder, by_dwarf ? scope->function : function_of_symbol(encoder, place->symbol),
                 position, place->is_stub);
    return callers + 1;
}

GBytes *answer_encode(const struct lookup *lookup)
{
    struct encoder encoder = {g_byte_array_new(), g_byte_array_new(), g_byte_array_new(),
                              g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    struct answer_header header = {
        .place_count = lookup->places.end - lookup->places.begin,
        .source = lookup->source,
        .debug_path = encode_text(&encoder, lookup->debug_path),
        .note = encode_text(&encoder, lookup->note),
    };
    FOR_EACH_PLACE(place, lookup->places) {
        struct answer_place encoded = {
            place->function_address, place->function_size,
            encode_scope(&encoder, place, place->scope, place->position)};
        g_byte_array_append(encoder.places, (const uint8_t *)&encoded, sizeof encoded);
        header.frame_count += encoded.frame_count;
    }
    header.string_count = g_hash_table_size(encoder.string_indexes);
    header.strings_size = encoder.strings->len;
    GByteArray *answer = g_byte_array_append(g_byte_array_new(), (uint8_t *)&header, sizeof header);
    g_byte_array_append(answer, encoder.places->data, encoder.places->len);
    g_byte_array_append(answer, encoder.frames->data, encoder.frames->len);
    g_byte_array_append(answer, encoder.strings->data, encoder.strings->len);
    return g_byte_array_free_to_bytes(answer);
}

struct parts {
    const struct answer_header *header;
    const struct answer_place *places;
    const struct answer_frame *frames;
    const char *strings;
};

static struct parts parts_of(GBytes *answer)
{
    struct parts parts = {.header = g_bytes_get_data(answer, NULL)};
    parts.places = (const void *)(parts.header + 1);
    parts.frames = (const void *)(parts.places + parts.header->place_count);
    parts.strings = (const void *)(parts.frames + parts.header->frame_count);
    return parts;
}

static bool size_agrees(GBytes *answer)
{
    size_t size;
    const struct answer_header *header = g_bytes_get_data(answer, &size);
    return size >= sizeof *header &&
           size == sizeof *header + header->place_count * sizeof(struct answer_place) +
                       header->frame_count * sizeof(struct answer_frame) + header->strings_size;
}

static bool texts_exist(struct parts parts)
{
    uint32_t count = 0, highest = MAX(parts.header->debug_path, parts.header->note);
    for (uint32_t i = 0; i < parts.header->strings_size; i++)
        count += parts.strings[i] == '\0';
    for (uint32_t i = 0; i < parts.header->frame_count; i++)
        for (int text = 0; text < FRAME_TEXTS; text++)
            highest = MAX(highest, parts.frames[i].texts[text]);
    return count == parts.header->string_count && highest <= count;
}

bool answer_is_whole(GBytes *answer, size_t address_count)
{
    if (!size_agrees(answer))
        return false;
    struct parts parts = parts_of(answer);
    uint64_t frame_count = 0;
    for (uint32_t i = 0; i < parts.header->place_count; i++) {
        if (parts.places[i].frame_count < 1 || parts.places[i].frame_count > PROFILE_MAX_INLINED)
            return false;
        frame_count += parts.places[i].frame_count;
    }
    return parts.header->place_count == address_count && frame_count == parts.header->frame_count &&
           parts.header->source > SYMBOLS_PENDING && parts.header->source <= SYMBOLS_PERF_MAP &&
           texts_exist(parts);
}

static const char **intern_texts(struct parts parts, struct profile *profile)
{
    const char **texts = g_new0(const char *, parts.header->string_count + 1);
    const char *text = parts.strings;
    for (uint32_t i = 1; i <= parts.header->string_count; i++, text += strlen(text) + 1)
        texts[i] = profile_intern(profile, text);
    return texts;
}

void answer_apply(GBytes *answer, struct profile *profile, struct profile_module *module,
                  struct code_place *places)
{
    struct parts parts = parts_of(answer);
    g_autofree const char **texts = intern_texts(parts, profile);
    module->symbols = parts.header->source;
    module->debug_path = texts[parts.header->debug_path];
    module->note = texts[parts.header->note];
    const struct answer_frame *encoded = parts.frames;
    for (uint32_t i = 0; i < parts.header->place_count; i++) {
        places[i].function_address = parts.places[i].function_address;
        places[i].function_size = parts.places[i].function_size;
        places[i].first_frame = PROFILE_COUNT(profile, frame);
        places[i].frame_count = parts.places[i].frame_count;
        for (uint32_t depth = 0; depth < places[i].frame_count; depth++, encoded++) {
            struct profile_frame frame = {
                .function = texts[encoded->texts[FUNCTION]],
                .linkage_name = texts[encoded->texts[LINKAGE_NAME]],
                .file = texts[encoded->texts[SOURCE_FILE]],
                .line = encoded->line,
                .column = encoded->column,
                .function_file = texts[encoded->texts[FUNCTION_FILE]],
                .function_line = encoded->function_line,
                .inlined = depth > 0,
                .generated = encoded->generated,
                .is_stub = encoded->is_stub,
            };
            g_array_append_val(profile->frame_table, frame);
        }
    }
}
