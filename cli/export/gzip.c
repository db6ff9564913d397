#include "cli/export/gzip.h"

#define ZLIB_CONST
#include <glib.h>
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8, CHUNK_SIZE = 1 << 16 };

struct compressor {
    z_stream zlib;
    FILE *out;
};

static void compress_input(struct compressor *compressor, int flush)
{
    Bytef chunk[CHUNK_SIZE];
    do {
        compressor->zlib.next_out = chunk;
        compressor->zlib.avail_out = sizeof chunk;
        deflate(&compressor->zlib, flush);
        fwrite(chunk, 1, sizeof chunk - compressor->zlib.avail_out, compressor->out);
    } while (compressor->zlib.avail_out == 0);
}

static ssize_t write_compressed(void *cookie, const char *bytes, size_t size)
{
    struct compressor *compressor = cookie;
    compressor->zlib.next_in = (const Bytef *)bytes;
    compressor->zlib.avail_in = size;
    compress_input(compressor, Z_NO_FLUSH);
    return size;
}

static int close_compressed(void *cookie)
{
    g_autofree struct compressor *compressor = cookie;
    compress_input(compressor, Z_FINISH);
    deflateEnd(&compressor->zlib);
    return 0;
}

FILE *gzip_stream(FILE *out)
{
    struct compressor *compressor = g_new0(struct compressor, 1);
    compressor->out = out;
    FILE *stream = NULL;
    if (deflateInit2(&compressor->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) == Z_OK)
        stream = fopencookie(
            compressor, "w",
            (cookie_io_functions_t){.write = write_compressed, .close = close_compressed});
    if (!stream) {
        deflateEnd(&compressor->zlib);
        g_free(compressor);
    }
    return stream;
}
