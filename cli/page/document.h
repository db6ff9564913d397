/* The HTML around the page's data: its markup, style and script, which the build embeds. */
#pragma once

#include <stdio.h>

/* `title` is UTF-8. `json` is ASCII, as json_stream writes it. */
void document_write(FILE *out, const char *title, const char *json);
