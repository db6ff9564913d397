#include "view/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *text_ink(const struct text_style *style, enum ink ink)
{
    static const char *const sequences[] = {
        [INK_PLAIN] = "\033[0m", [INK_BOLD] = "\033[1m",    [INK_DIM] = "\033[2m",
        [INK_RED] = "\033[31m",  [INK_YELLOW] = "\033[33m", [INK_GREEN] = "\033[32m",
        [INK_CYAN] = "\033[36m",
    };
    return style->colour ? sequences[ink] : "";
}

void text_append_inked(GString *out, const char *safe, enum ink ink, const struct text_style *style)
{
    bool inked = ink != INK_PLAIN && *safe;
    g_string_append(out, inked ? text_ink(style, ink) : "");
    g_string_append(out, safe);
    g_string_append(out, inked ? text_ink(style, INK_PLAIN) : "");
}

enum ink text_heat(double percent)
{
    return percent >= 20 ? INK_RED : percent >= 5 ? INK_YELLOW : INK_PLAIN;
}

const char *text_glyph(const struct text_style *style, const char *unicode, const char *ascii)
{
    return style->utf8 ? unicode : ascii;
}

static bool steers_terminal(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

void text_append_safe(GString *out, const char *text, bool utf8)
{
    while (*text) {
        if (g_ascii_isprint(*text) || *text == '\t') {
            g_string_append_c(out, *text == '\t' ? ' ' : *text);
            text++;
            continue;
        }
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (character < 0x80 || !g_unichar_validate(character)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        const char *next = g_utf8_next_char(text);
        if (utf8 && !steers_terminal(character))
            g_string_append_len(out, text, next - text);
        else
            g_string_append_printf(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
        text = next;
    }
}

char *text_safe(const char *text, bool utf8)
{
    GString *out = g_string_new(NULL);
    text_append_safe(out, text, utf8);
    return g_string_free(out, false);
}

static int character_width(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int text_width(const char *safe)
{
    int width = 0;
    for (const char *at = safe; *at; at = g_utf8_next_char(at)) {
        const char *ink_end = *at == '\033' ? strchr(at, 'm') : NULL;
        if (ink_end)
            at = ink_end;
        else
            width += character_width(at);
    }
    return width;
}

/* Appends the text if it fits, or nothing if not even an ellipsis does. Otherwise returns the
 * ellipsis, and takes its columns off `width`. */
static const char *start_cut(GString *out, const char *safe, int *width,
                             const struct text_style *style)
{
    if (text_width(safe) <= *width) {
        g_string_append(out, safe);
        return NULL;
    }
    const char *ellipsis = text_glyph(style, "…", "...");
    *width -= text_width(ellipsis);
    return *width < 0 ? NULL : ellipsis;
}

void text_append_cut(GString *out, const char *safe, int width, const struct text_style *style)
{
    const char *ellipsis = start_cut(out, safe, &width, style);
    if (!ellipsis)
        return;
    const char *end = safe;
    while ((width -= character_width(end)) >= 0)
        end = g_utf8_next_char(end);
    g_string_append_len(out, safe, end - safe);
    g_string_append(out, ellipsis);
}

void text_append_tail(GString *out, const char *safe, int width, const struct text_style *style)
{
    const char *ellipsis = start_cut(out, safe, &width, style);
    if (!ellipsis)
        return;
    for (int excess = text_width(safe) - width; excess > 0; safe = g_utf8_next_char(safe))
        excess -= character_width(safe);
    g_string_append(out, ellipsis);
    g_string_append(out, safe);
}

static void append_padding(GString *out, const char *safe, int width)
{
    for (int missing = width - text_width(safe); missing > 0; missing--)
        g_string_append_c(out, ' ');
}

void text_append_right(GString *out, const char *safe, int width)
{
    append_padding(out, safe, width);
    g_string_append(out, safe);
}

void text_append_left(GString *out, const char *safe, int width)
{
    g_string_append(out, safe);
    append_padding(out, safe, width);
}

void text_append_wrapped(GString *out, const char *safe, int width)
{
    g_auto(GStrv) words = g_strsplit(safe, " ", 0);
    int column = 0;
    for (char **word = words; *word; word++) {
        int needed = text_width(*word);
        if (word != words) {
            bool fits = width <= 0 || column + 1 + needed <= width;
            g_string_append(out, fits ? " " : "\n  ");
            column = fits ? column + 1 : 2;
        }
        g_string_append(out, *word);
        column += needed;
    }
}

struct figure text_count(uint64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct figure figure = {0};
    char *out = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return figure;
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

struct figure text_decimal(double value, int decimals)
{
    char format[16];
    g_snprintf(format, sizeof format, "%%.%df", decimals);
    struct figure figure;
    g_ascii_formatd(figure.text, sizeof figure.text, format, value);
    return figure;
}

struct figure text_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    int decimals = !unit || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2;
    struct figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%s %s", text_decimal(bytes, decimals).text,
               units[unit]);
    return figure;
}

struct figure text_amount(enum measure_unit unit, double amount)
{
    if (unit == UNIT_COUNT)
        return text_count((uint64_t)(amount + 0.5));
    return unit == UNIT_BYTES ? text_bytes(amount) : text_duration(amount);
}

struct figure text_error(double error, double amount, const struct text_style *style)
{
    struct figure figure = {""};
    double percent = amount > 0 ? 100 * error / amount : 0;
    if (percent >= 0.05)
        g_snprintf(figure.text, sizeof figure.text, "%s%s%%", text_glyph(style, "±", "+-"),
                   text_decimal(percent, percent < 0.95).text);
    return figure;
}

struct figure text_duration(double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct figure figure;
    const char *sign = nanoseconds < 0 ? "-" : "";
    double value = fabs(nanoseconds);
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    if (value >= 999.5) {
        bool hours = value >= 3599.5;
        double lesser = round(hours ? value / 60 : value);
        g_snprintf(figure.text, sizeof figure.text,
                   hours ? "%s%.0f h %02.0f min" : "%s%.0f min %02.0f s", sign, floor(lesser / 60),
                   fmod(lesser, 60));
        return figure;
    }
    bool whole = unit == 0 && value == floor(value);
    int decimals = whole || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    g_snprintf(figure.text, sizeof figure.text, "%s%s %s", sign, text_decimal(value, decimals).text,
               units[unit]);
    return figure;
}

char *text_shell_word(const char *word)
{
    bool plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,/:@%=")];
    return plain ? g_strdup(word) : g_shell_quote(word);
}
