#include "cli/export/gzip.h"

#include <libdeflate.h>

enum { FASTEST_LEVEL = 1 };

uint8_t *deflate_text(const GString *plain, enum framing framing, size_t *size)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    if (!compressor)
        g_error("no memory left to compress with");
    size_t room = libdeflate_gzip_compress_bound(compressor, plain->len); /* the longer framing */
    uint8_t *deflated = g_malloc(room);
    *size = (framing == FRAMING_GZIP ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
        compressor, plain->str, plain->len, deflated, room);
    libdeflate_free_compressor(compressor);
    return deflated;
}

/* Browsers read only a gzip file's first member, so it is compressed in one piece. */
struct gathering {
    GString *plain;
    FILE *out;
};

static ssize_t gather(void *cookie, const char *bytes, size_t size)
{
    g_string_append_len(((struct gathering *)cookie)->plain, bytes, size);
    return size;
}

static int write_gathered(void *cookie)
{
    g_autofree struct gathering *gathering = cookie;
    g_autoptr(GString) plain = gathering->plain;
    size_t size;
    g_autofree uint8_t *deflated = deflate_text(plain, FRAMING_GZIP, &size);
    fwrite(deflated, 1, size, gathering->out);
    return 0;
}

FILE *gzip_stream(FILE *out)
{
    g_autofree struct gathering *gathering = g_new(struct gathering, 1);
    FILE *stream = fopencookie(gathering, "w",
                               (cookie_io_functions_t){.write = gather, .close = write_gathered});
    if (stream)
        *g_steal_pointer(&gathering) = (struct gathering){g_string_new(NULL), out};
    return stream;
}
