/* Opening a page where there is a browser, and only there. */
#pragma once

#include <stdbool.h>

/* Starts the first command of $BROWSER that exists, or on a desktop xdg-open, and does not wait for
 * it. Returns false if nothing was started. */
bool browser_open(const char *path);
