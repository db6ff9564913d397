/* With -DLIBRARY, something that only this library has; otherwise a program that opens it. */
#include <dlfcn.h>
#include <stddef.h>

#ifdef LIBRARY
int only_in_mine;
#else
int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    return !library || !dlsym(library, "only_in_mine");
}
#endif
