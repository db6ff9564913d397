/* A stream that compresses into another. */
#pragma once

#include <stdio.h>

/* fclose ends the gzip data and leaves `out` open. Write errors show in the error flag of `out`.
 * Returns NULL if there is no memory. */
FILE *gzip_stream(FILE *out);
