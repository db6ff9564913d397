/* Standard output, and the pager. */
#pragma once

#include "report/stream_style.h"

#include <stdio.h>

/* Where a command prints text for people to read: stdout, by way of a pager if that is a terminal
 * and the text is longer than the screen. Ask terminal_of(stdout) how to format it. */
FILE *paged_stdout(void);

/* Where notes on that text go: after it if they share a terminal, or a pager would hide them. */
FILE *paged_notes(void);

/* Shows the paged text now. */
void paged_finish(void);

/* main calls this after every command: it shows the paged text, and flushes stdout. Returns false,
 * with a message printed, if any write to stdout failed, so commands need not check theirs. */
bool stdout_finish(void);
