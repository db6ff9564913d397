/* Tells a signal that was sent to our whole process group from one that was sent to us alone.
 *
 * The two look the same, yet the command has had the first already, and many programs take a second
 * SIGINT or SIGTERM as an order to drop everything. So an idle process stays in the group, with all
 * signals blocked, and is asked whether it got the signal too. */
#pragma once

#include <stdbool.h>

/* Does nothing if there is a witness already. */
void witness_start(void);

/* Forgets the signal as it answers. Without a witness the answer is no. */
bool witness_got(int signal_number);

void witness_dismiss(void);
