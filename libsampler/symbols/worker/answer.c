#include "symbols/worker/answer.h"

#include "symbols/lookup/demangle.h"

#include <string.h>

/* A header, the places, their frames in order, and the strings. Texts are indexes of strings,
 * counted from 1; 0 is NULL. */
struct answer_header {
    uint32_t place_count, frame_count, string_count, strings_size;
    uint32_t source, debug_path, note;
    uint16_t language, lacks_debug_parts;
};

enum place_text { UNIT_NAME, TARGET_NAME, TARGET_FUNCTION, TARGET_FILE, PLACE_TEXTS };

struct answer_place {
    uint64_t address, function_address, function_size, entry, target_address;
    uint32_t texts[PLACE_TEXTS];
    uint32_t frame_count, unit, target_line;
    uint8_t role, coverage, target_is_external, unused;
};

enum frame_text { FUNCTION, LINKAGE_NAME, SOURCE_FILE, FUNCTION_FILE, FRAME_TEXTS };

struct answer_frame {
    uint32_t texts[FRAME_TEXTS];
    uint32_t line, column, function_line;
    uint8_t generated, is_stub, is_shared, unused;
};

struct encoder {
    GByteArray *places, *frames, *strings;
    GHashTable *string_indexes;   /* by pointer: frames share their strings */
    GHashTable *symbol_functions; /* likewise */
    const struct lookup *lookup;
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
        if (symbol && !demangled && encoder->lookup->language == LANGUAGE_ADA)
            demangled = demangle_ada(symbol);
        function = g_new(struct function, 1);
        *function = (struct function){demangled ? demangled : symbol, .linkage_name = symbol};
        g_hash_table_insert(encoder->symbol_functions, (char *)symbol, function);
    }
    return function;
}

static void encode_frame(struct encoder *encoder, const struct function *function,
                         struct source_position position, bool is_stub, bool is_shared)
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
        .is_shared = is_shared,
    };
    g_byte_array_append(encoder->frames, (const uint8_t *)&frame, sizeof frame);
}

static gboolean is_whole_name(const void *whole, const void *name)
{
    return is_whole_name_of(whole, name);
}

/* The function that has the lines comes first, under its symbol's name if DWARF's is bare. */
static const struct function *with_all_names(struct encoder *encoder, const struct function *owner,
                                             const GPtrArray *sharers)
{
    struct function *function = g_hash_table_lookup(encoder->symbol_functions, sharers);
    if (function)
        return function;
    g_autoptr(GPtrArray) names = g_ptr_array_copy((GPtrArray *)sharers, NULL, NULL);
    guint own = 0;
    bool is_listed =
        owner->name && (g_ptr_array_find_with_equal_func(names, owner->name, g_str_equal, &own) ||
                        g_ptr_array_find_with_equal_func(names, owner->name, is_whole_name, &own));
    if (owner->name)
        g_ptr_array_insert(names, 0,
                           is_listed ? g_ptr_array_steal_index(names, own) : (char *)owner->name);
    g_ptr_array_add(names, NULL);
    function = g_memdup2(owner, sizeof *owner);
    function->name = g_strjoinv(SHARED_NAMES_SEPARATOR, (char **)names->pdata);
    g_hash_table_insert(encoder->symbol_functions, (void *)sharers, function);
    return function;
}

/* Callers first. Returns the number of frames. */
static uint32_t encode_scope(struct encoder *encoder, const struct place *place,
                             const struct scope *scope, struct source_position position)
{
    bool is_inlined = scope && scope->caller;
    uint32_t callers = is_inlined ? encode_scope(encoder, place, scope->caller, scope->call) : 0;
    bool by_dwarf = is_inlined || (scope && scope->function->name);
    const struct function *function =
        by_dwarf ? scope->function : function_of_symbol(encoder, place->symbol);
    bool is_shared = !is_inlined && place->sharers;
    encode_frame(encoder, is_shared ? with_all_names(encoder, function, place->sharers) : function,
                 position, place->is_stub, is_shared);
    return callers + 1;
}

static uint32_t encode_place(struct encoder *encoder, const struct place *place)
{
    const struct call_target *target = place->target ?: &(struct call_target){0};
    bool may_be_shared = target->name && (encoder->lookup->has_shared_bodies || !target->address);
    struct answer_place encoded = {
        .address = place->address,
        .function_address = place->function_address,
        .function_size = place->function_size,
        .entry = place->entry,
        .target_address = target->address,
        .texts = {[UNIT_NAME] = encode_text(encoder, place->unit_name),
                  [TARGET_NAME] = encode_text(encoder, target->name),
                  [TARGET_FUNCTION] = encode_text(
                      encoder,
                      may_be_shared ? function_of_symbol(encoder, target->name)->name : NULL),
                  [TARGET_FILE] = encode_text(encoder, target->definition.file)},
        .frame_count = encode_scope(encoder, place, place->scope, place->position),
        .unit = place->unit,
        .target_line = target->definition.line,
        .role = place->role,
        .coverage = place->jumps ? place->jumps->coverage : JUMPS_SOME,
        .target_is_external = target->is_external,
    };
    g_byte_array_append(encoder->places, (const uint8_t *)&encoded, sizeof encoded);
    return encoded.frame_count;
}

GBytes *answer_encode(const struct lookup *lookup)
{
    struct encoder encoder = {g_byte_array_new(),           g_byte_array_new(),
                              g_byte_array_new(),           g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL), lookup};
    struct answer_header header = {
        .place_count = lookup->places.end - lookup->places.begin + lookup->further_places->len,
        .source = lookup->source,
        .debug_path = encode_text(&encoder, lookup->debug_path),
        .note = encode_text(&encoder, lookup->note),
        .language = lookup->language,
        .lacks_debug_parts = lookup->lacks_debug_parts,
    };
    FOR_EACH_PLACE(place, lookup->places)
        header.frame_count += encode_place(&encoder, place);
    for (guint i = 0; i < lookup->further_places->len; i++)
        header.frame_count +=
            encode_place(&encoder, &g_array_index(lookup->further_places, struct place, i));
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
    for (uint32_t i = 0; i < parts.header->place_count; i++)
        for (int text = 0; text < PLACE_TEXTS; text++)
            highest = MAX(highest, parts.places[i].texts[text]);
    return count == parts.header->string_count && highest <= count;
}

bool answer_is_whole(GBytes *bytes, size_t address_count)
{
    if (!size_agrees(bytes))
        return false;
    struct parts parts = parts_of(bytes);
    uint64_t frame_count = 0;
    for (uint32_t i = 0; i < parts.header->place_count; i++) {
        if (parts.places[i].frame_count < 1 || parts.places[i].frame_count > PROFILE_MAX_INLINED)
            return false;
        frame_count += parts.places[i].frame_count;
    }
    return parts.header->place_count >= address_count && frame_count == parts.header->frame_count &&
           parts.header->source > SYMBOLS_PENDING && parts.header->source < SYMBOL_SOURCES &&
           parts.header->language < LANGUAGES && texts_exist(parts);
}

static const char **intern_texts(struct parts parts, struct profile *profile)
{
    const char **texts = g_new0(const char *, parts.header->string_count + 1);
    const char *text = parts.strings;
    for (uint32_t i = 1; i <= parts.header->string_count; i++, text += strlen(text) + 1)
        texts[i] = profile_intern(profile, text);
    return texts;
}

static struct found_place decode_place(const struct answer_place *place, const char **texts,
                                       uint32_t first_frame)
{
    return (struct found_place){
        .address = place->address,
        .function_address = place->function_address,
        .function_size = place->function_size,
        .entry = place->entry,
        .first_frame = first_frame,
        .frame_count = place->frame_count,
        .unit = place->unit,
        .unit_name = texts[place->texts[UNIT_NAME]],
        .role = place->role,
        .coverage = place->coverage,
        .target = {place->target_address,
                   texts[place->texts[TARGET_NAME]],
                   place->target_is_external,
                   {texts[place->texts[TARGET_FILE]], place->target_line, 0}},
        .target_function = texts[place->texts[TARGET_FUNCTION]],
    };
}

static struct profile_frame decode_frame(const struct answer_frame *frame, const char **texts,
                                         bool inlined)
{
    return (struct profile_frame){
        .function = texts[frame->texts[FUNCTION]],
        .linkage_name = texts[frame->texts[LINKAGE_NAME]],
        .file = texts[frame->texts[SOURCE_FILE]],
        .line = frame->line,
        .column = frame->column,
        .function_file = texts[frame->texts[FUNCTION_FILE]],
        .function_line = frame->function_line,
        .inlined = inlined,
        .generated = frame->generated,
        .is_stub = frame->is_stub,
        .is_shared = frame->is_shared,
    };
}

struct answer *answer_decode(GBytes *bytes, struct profile *profile, uint32_t module)
{
    struct parts parts = parts_of(bytes);
    const struct answer_header *header = parts.header;
    g_autofree const char **texts = intern_texts(parts, profile);
    struct answer *answer = g_new(struct answer, 1);
    *answer = (struct answer){
        .module = module,
        .outcome = {.symbols = header->source,
                    .debug_path = texts[header->debug_path],
                    .note = texts[header->note],
                    .lacks_debug_parts = header->lacks_debug_parts,
                    .language = header->language},
        .places = g_new(struct found_place, header->place_count),
        .place_count = header->place_count,
        .frames = g_new(struct profile_frame, header->frame_count),
    };
    for (uint32_t i = 0, frame = 0; i < header->place_count; i++) {
        answer->places[i] = decode_place(&parts.places[i], texts, frame);
        for (uint32_t depth = 0; depth < parts.places[i].frame_count; depth++, frame++)
            answer->frames[frame] = decode_frame(&parts.frames[frame], texts, depth > 0);
    }
    return answer;
}

void answer_free(void *data)
{
    struct answer *answer = data;
    g_free(answer->places);
    g_free(answer->frames);
    g_free(answer);
}

void answer_give_frames(const struct answer *answer, const struct found_place *place,
                        struct profile *profile, uint32_t index)
{
    struct profile_location *location = PROFILE_AT(profile, location, index);
    location->function_address = place->function_address;
    location->first_frame = PROFILE_COUNT(profile, frame);
    location->frame_count = place->frame_count;
    g_array_append_vals(profile->frame_table, &answer->frames[place->first_frame],
                        place->frame_count);
}
