/* Tells a signal that was sent to our whole process group from one that was sent to us alone.
 *
 * The two look the same, yet the command has had the first already, and many programs take a second
 * SIGINT or SIGTERM as an order to drop everything. So an idle process stays in the group, with all
 * signals blocked, and is asked whether it got the signal too. */
#pragma once

#include <stdbool.h>

/* Does nothing if there is one already. */
void group_watch_start(void);

/* Forgets the signal as it answers. Without that process the answer is no. */
bool group_got(int signal_number);

void group_watch_stop(void);
