/* A library that is on no stack, since it only jumps on to another. */
int enter_library(int n);

int relay(int n)
{
    return enter_library(n + 1);
}
