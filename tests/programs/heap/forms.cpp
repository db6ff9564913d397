// Every form of new and delete, and a vector. As a library, a C program can call `play`.
#include <cstdio>
#include <new>
#include <vector>

static void *volatile kept;
static const std::align_val_t wide{128};

// Leaks 1,024 bytes, and frees as many.
#define FORM(name, kind, new_arguments, delete_arguments)                                          \
    extern "C" __attribute__((noinline)) void name()                                               \
    {                                                                                              \
        kept = operator new kind new_arguments;                                                    \
        kept = operator new kind new_arguments;                                                    \
        operator delete kind delete_arguments;                                                     \
        kept = nullptr;                                                                            \
    }
#define FORMS(name, kind)                                                                          \
    FORM(name##_plain, kind, (1024), (kept))                                                       \
    FORM(name##_sized, kind, (1024), (kept, 1024))                                                 \
    FORM(name##_nothrow, kind, (1024, std::nothrow), (kept, std::nothrow))                         \
    FORM(name##_aligned, kind, (1024, wide), (kept, wide))                                         \
    FORM(name##_sized_aligned, kind, (1024, wide), (kept, 1024, wide))                             \
    FORM(name##_aligned_nothrow, kind, (1024, wide, std::nothrow), (kept, wide, std::nothrow))     \
    static void name()                                                                             \
    {                                                                                              \
        name##_plain(), name##_sized(), name##_nothrow();                                          \
        name##_aligned(), name##_sized_aligned(), name##_aligned_nothrow();                        \
    }
FORMS(form_single, )
FORMS(form_array, [])

__attribute__((noinline)) static void fill(std::vector<long> &numbers)
{
    for (long i = 0; i < 100000; i++)
        numbers.push_back(i);
}

extern "C" int play(int may_fail)
{
    try {
        volatile size_t too_much = size_t(1) << 60;
        if (may_fail)
            kept = new char[too_much];
    } catch (const std::bad_alloc &) {
        std::puts("caught");
    }
    form_single();
    form_array();
    std::vector<long> numbers;
    fill(numbers);
    return numbers[0];
}

int main(int argc, char **)
{
    return play(argc > 1);
}
