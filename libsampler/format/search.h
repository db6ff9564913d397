/* Binary search for a boundary, which bsearch cannot find. */
#pragma once

#include <stddef.h>

/* The first `index` below `count` at which `holds` is false, or `count`. `holds` is an expression
 * in `index` that is true up to some point and false from there on. */
#define PARTITION_POINT(index, count, holds)                                                       \
    ({                                                                                             \
        size_t low_ = 0, high_ = (count);                                                          \
        while (low_ < high_) {                                                                     \
            size_t index = low_ + (high_ - low_) / 2;                                              \
            if (holds)                                                                             \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })
