#include "cli/page/document.h"

#include <glib.h>
#include <string.h>

/* The assembler finds the files where page.mk has put them. */
#define EMBED(name, file)                                                                          \
    extern const char(name)[];                                                                     \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" file "\"\n.byte 0\n.popsection")

EMBED(page_markup, "page.html");
EMBED(page_style, "page.css");
EMBED(page_script, "page.js");

static const char ICON[] =
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E"
    "%3Cpath fill='%23e8590c' d='M0 1h16v4H0zM0 6h11v4H0zM0 11h6v4H0z'/%3E%3C/svg%3E";

static char *digest_of(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

/* Only our own script and style may run, nothing is fetched, and no string becomes markup. */
static void write_policy(FILE *out)
{
    g_autofree char *script = digest_of(page_script);
    g_autofree char *style = digest_of(page_style);
    fprintf(out,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; "
            "form-action 'none'; require-trusted-types-for 'script'\">\n",
            script, style);
}

/* In JSON a '<' can only stand inside a string. Without any, nothing can end the element early. */
static void write_data(FILE *out, const char *json)
{
    fputs("<script type=\"application/json\" id=\"data\">", out);
    for (const char *angle; (angle = strchr(json, '<')); json = angle + 1) {
        fwrite(json, 1, angle - json, out);
        fputs("\\u003c", out);
    }
    fputs(json, out);
    fputs("</script>\n", out);
}

void document_write(FILE *out, const char *title, const char *json)
{
    g_autofree char *escaped = g_markup_escape_text(title, -1);
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n", out);
    write_policy(out);
    fprintf(out,
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"sprof " SPROF_VERSION_TEXT "\">\n"
            "<title>%s · sprof</title>\n<link rel=\"icon\" href=\"%s\">\n"
            "<style>%s</style>\n</head>\n<body>\n%s",
            escaped, ICON, page_style, page_markup);
    write_data(out, json);
    fprintf(out, "<script type=\"module\">%s</script>\n</body>\n</html>\n", page_script);
}
