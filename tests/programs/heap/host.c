/* A C program that loads a C++ library for itself alone, as Python does. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*play)(int) = library ? (int (*)(int))dlsym(library, "play") : NULL;
    return play ? play(1) : 2;
}
