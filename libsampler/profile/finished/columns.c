#include "profile/finished/columns.h"

enum { VARINT_MAX_SIZE = 10 };

static uint64_t load_field(const char *field, size_t size)
{
    if (size == sizeof(uint32_t))
        return *(const uint32_t *)field;
    if (size == sizeof(uint8_t))
        return *(const uint8_t *)field;
    uint64_t value;
    memcpy(&value, field, sizeof value);
    return value;
}

static void store_field(char *field, size_t size, uint64_t value)
{
    if (size == sizeof(uint32_t))
        *(uint32_t *)field = value;
    else if (size == sizeof(uint8_t))
        *(uint8_t *)field = value;
    else
        memcpy(field, &value, sizeof value);
}

/* Small differences of either sign become small numbers. */
static uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static uint64_t unzigzag(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}

static uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = value | 0x80;
    *out++ = value;
    return out;
}

static void append_slice(GByteArray *out, const void *bytes, size_t size)
{
    uint8_t length[VARINT_MAX_SIZE];
    g_byte_array_append(out, length, put_varint(length, size) - length);
    g_byte_array_append(out, bytes, size);
}

/* The rows that one section holds. */
struct rows {
    char *first;
    size_t size;
    uint32_t count;
};

static char *field_at(struct rows rows, uint32_t row, const struct column *column)
{
    return rows.first + row * rows.size + column->offset;
}

struct dictionary {
    GHashTable *numbers; /* by the string's address, since a profile's equal strings have one */
    GByteArray *text;
};

static uint64_t number_of_text(struct dictionary *dictionary, const char *text, bool optional)
{
    if (!text && optional)
        return 0;
    text = text ? text : "";
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(dictionary->numbers, text));
    if (!number) {
        number = g_hash_table_size(dictionary->numbers) + 1;
        g_hash_table_insert(dictionary->numbers, (char *)text, GUINT_TO_POINTER(number));
        g_byte_array_append(dictionary->text, (const uint8_t *)text, strlen(text) + 1);
    }
    return number;
}

static void encode_numbers(const struct column *column, struct rows rows,
                           struct dictionary *dictionary, GByteArray *out)
{
    g_byte_array_set_size(out, rows.count * VARINT_MAX_SIZE);
    uint8_t *end = out->data;
    uint64_t previous = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        const char *field = field_at(rows, i, column);
        uint64_t value = load_field(field, column->size);
        if (column->type == COLUMN_TEXT)
            value = number_of_text(dictionary, *(const char *const *)field, column->optional);
        else if (column->type == COLUMN_INDEX)
            value = (uint32_t)(value + 1);
        end = put_varint(end, column->delta ? zigzag(value - previous) : value);
        previous = value;
    }
    g_byte_array_set_size(out, end - out->data);
}

static void encode_bytes(const struct column *column, struct rows rows, GByteArray *out)
{
    g_byte_array_set_size(out, 0);
    for (uint32_t i = 0; i < rows.count; i++) {
        GBytes *bytes = *(GBytes **)field_at(rows, i, column);
        size_t size = 0;
        const void *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
        append_slice(out, data, size);
    }
}

void columns_encode(enum section_kind kind, const void *first, uint32_t count, GByteArray *out)
{
    struct rows rows = {(char *)first, schemas[kind].row_size, count};
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GByteArray) text = g_byte_array_new();
    g_autoptr(GByteArray) all = g_byte_array_new();
    g_autoptr(GByteArray) one = g_byte_array_new();
    for (const struct column *column = schemas[kind].columns; column->name; column++) {
        if (column->type == COLUMN_BYTES)
            encode_bytes(column, rows, one);
        else
            encode_numbers(column, rows, &(struct dictionary){numbers, text}, one);
        append_slice(all, one->data, one->len);
    }
    append_slice(out, text->data, text->len);
    g_byte_array_append(out, all->data, all->len);
}

/* Numbers from `least` to `most` are taken, and stored with `bias` added; 0 may stand apart. */
struct number_rule {
    uint64_t least, most, bias;
    uint64_t zero;
};

static struct number_rule rule_of(const struct column *column, const struct row_range *ranges)
{
    if (column->type == COLUMN_INDEX) {
        struct row_range range = ranges[column->target];
        return (struct number_rule){!column->optional, range.end - range.first,
                                    (uint64_t)range.first - 1, NO_INDEX};
    }
    uint64_t fits = UINT64_MAX >> (64 - 8 * column->size);
    return (struct number_rule){.most = column->most ? column->most : fits};
}

static bool decode_numbers(const struct column *column, struct cursor values, struct rows rows,
                           struct number_rule rule)
{
    const bool delta = column->delta;
    const size_t size = column->size;
    char *field = field_at(rows, 0, column);
    uint64_t value = 0;
    for (uint32_t left = rows.count; left; left--, field += rows.size) {
        uint64_t number = cursor_varint(&values);
        value = delta ? value + unzigzag(number) : number;
        if (value < rule.least || value > rule.most)
            return false;
        store_field(field, size, value ? value + rule.bias : rule.zero);
    }
    return !values.overrun && !cursor_left(&values);
}

static bool decode_text(const struct column *column, struct cursor values, struct rows rows,
                        const GPtrArray *strings)
{
    for (uint32_t i = 0; i < rows.count; i++) {
        uint64_t number = cursor_varint(&values);
        if (number > strings->len || (!number && !column->optional))
            return false;
        *(const char **)field_at(rows, i, column) = number ? strings->pdata[number - 1] : NULL;
    }
    return !values.overrun && !cursor_left(&values);
}

static bool decode_bytes(const struct column *column, struct cursor values, struct rows rows)
{
    for (uint32_t i = 0; i < rows.count; i++) {
        struct cursor bytes = cursor_slice(&values);
        *(GBytes **)field_at(rows, i, column) =
            bytes.size ? g_bytes_new(bytes.data, bytes.size) : NULL;
    }
    return !values.overrun && !cursor_left(&values);
}

const char *columns_decode(enum section_kind kind, struct cursor *plain, void *first,
                           uint32_t count, const struct row_range ranges[SECTION_KINDS],
                           struct profile *profile)
{
    struct rows rows = {first, schemas[kind].row_size, count};
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    for (struct cursor text = cursor_slice(plain); cursor_left(&text);) {
        const char *string = cursor_string(&text);
        if (!string)
            return "text";
        g_ptr_array_add(strings, (char *)profile_intern(profile, string));
    }
    for (const struct column *column = schemas[kind].columns; column->name; column++) {
        if (column->may_be_absent && !cursor_left(plain))
            break;
        struct cursor values = cursor_slice(plain);
        bool sound = column->type == COLUMN_TEXT ? decode_text(column, values, rows, strings)
                     : column->type == COLUMN_BYTES
                         ? decode_bytes(column, values, rows)
                         : decode_numbers(column, values, rows, rule_of(column, ranges));
        if (!sound)
            return column->name;
    }
    return NULL;
}
