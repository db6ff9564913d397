/* Reads the .debug_frame of the objects that are loaded at start, since the handler may not open a
 * file. Code in later ones is walked by its instructions. */
#pragma once

/* Once, after the lasting objects are described and before any walk. */
void debug_frames_load(void);
