/* Waits for ever, after using robust mutexes, which share a list with the sampler's exit notice. */
#include <pthread.h>
#include <unistd.h>

int main(void)
{
    pthread_mutexattr_t robust;
    pthread_mutex_t first, second;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&first, &robust);
    pthread_mutex_init(&second, &robust);
    pthread_mutex_lock(&first);
    pthread_mutex_lock(&second);
    pthread_mutex_unlock(&first);
    pause();
}
