/* Deflating, for the exports and the page. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

enum framing { FRAMING_GZIP, FRAMING_ZLIB };

/* `size` bytes, for g_free. */
uint8_t *deflate_text(const GString *plain, enum framing framing, size_t *size);

/* A stream whose bytes go to `out` as a gzip file when it is closed; or NULL. `out` stays open. */
FILE *gzip_stream(FILE *out);
