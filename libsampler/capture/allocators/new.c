/* Every form of operator new and delete, which jemalloc, tcmalloc and mimalloc serve without
 * calling malloc. An exception passes through these frames, since they hold nothing. */
#include "capture/allocators/wrapping.h"

#define NOTHROW "RKSt9nothrow_t"
#define ALIGNED "St11align_val_t"

/* What follows the first argument is a size, an alignment or a reference: a word in each case. */
#define NEW_FORMS(name, symbol)                                                                    \
    WRAP(void *, name, symbol, size_t size)                                                        \
    {                                                                                              \
        ALLOCATE(name, size, size);                                                                \
    }                                                                                              \
    NEW_WITH_ONE(name##_nothrow, symbol NOTHROW)                                                   \
    NEW_WITH_ONE(name##_aligned, symbol ALIGNED)                                                   \
    WRAP(void *, name##_aligned_nothrow, symbol ALIGNED NOTHROW, size_t size, size_t a, size_t b)  \
    {                                                                                              \
        ALLOCATE(name##_aligned_nothrow, size, size, a, b);                                        \
    }
#define NEW_WITH_ONE(name, symbol)                                                                 \
    WRAP(void *, name, symbol, size_t size, size_t a)                                              \
    {                                                                                              \
        ALLOCATE(name, size, size, a);                                                             \
    }

#define DELETE_FORMS(name, symbol)                                                                 \
    WRAP(void, name, symbol, void *block)                                                          \
    {                                                                                              \
        RELEASE(name, block);                                                                      \
    }                                                                                              \
    DELETE_WITH_ONE(name##_sized, symbol "m")                                                      \
    DELETE_WITH_ONE(name##_nothrow, symbol NOTHROW)                                                \
    DELETE_WITH_ONE(name##_aligned, symbol ALIGNED)                                                \
    DELETE_WITH_TWO(name##_sized_aligned, symbol "m" ALIGNED)                                      \
    DELETE_WITH_TWO(name##_aligned_nothrow, symbol ALIGNED NOTHROW)
#define DELETE_WITH_ONE(name, symbol)                                                              \
    WRAP(void, name, symbol, void *block, size_t a)                                                \
    {                                                                                              \
        RELEASE(name, block, a);                                                                   \
    }
#define DELETE_WITH_TWO(name, symbol)                                                              \
    WRAP(void, name, symbol, void *block, size_t a, size_t b)                                      \
    {                                                                                              \
        RELEASE(name, block, a, b);                                                                \
    }

NEW_FORMS(wrap_new, "_Znwm")
NEW_FORMS(wrap_new_array, "_Znam")
DELETE_FORMS(wrap_delete, "_ZdlPv")
DELETE_FORMS(wrap_delete_array, "_ZdaPv")
