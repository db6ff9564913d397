/* Runs its arguments, if it has any, and else ends with status 7. Built static, among other ways.
 */
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 2)
        execv(argv[1], argv + 1);
    return 7;
}
