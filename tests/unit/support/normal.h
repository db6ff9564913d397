#pragma once

#include <glib.h>
#include <math.h>

/* A draw from the standard normal distribution. */
static inline double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}
