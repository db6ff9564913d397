/* The two locks of the public calls. A fork waits for both, so a child finds neither held, nor any
 * lock inside the reader's libraries. A thread that holds one cannot be cancelled. */
#pragma once

/* In the order in which they are taken. */
enum api_lock { LOCK_READER, LOCK_SESSION, API_LOCKS };

struct held_lock {
    enum api_lock which;
    int cancel_state;
};

struct held_lock api_lock(enum api_lock which);
void api_unlock(const struct held_lock *lock);

/* Holds it to the end of the scope. */
#define WITH_SESSION()                                                                             \
    const struct held_lock session_lock __attribute__((cleanup(api_unlock), unused)) =             \
        api_lock(LOCK_SESSION)
