/* A program to profile: makes up a sky of stars, and finds the nearest and how bright they shine.
 * One of its lines is much slower than it need be. `make demo` shows which. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STAR_COUNT = 100000, NIGHTS = 20 };

struct star {
    double x, y, z;
    double magnitude;
    char name[16];
};

static double distance(const struct star *star)
{
    return hypot(hypot(star->x, star->y), star->z);
}

static int nearer_first(const void *left, const void *right)
{
    double a = distance(left), b = distance(right);
    return (a > b) - (a < b);
}

static void survey(struct star *stars)
{
    for (int i = 0; i < STAR_COUNT; i++) {
        stars[i] = (struct star){drand48(), drand48(), drand48(), 6 * drand48(), ""};
        snprintf(stars[i].name, sizeof stars[i].name, "HD %.3f", 1000 * stars[i].x);
    }
}

static double starlight(const struct star *stars)
{
    double light = 0;
    for (int i = 0; i < STAR_COUNT; i++)
        light += pow(10, -0.4 * stars[i].magnitude);
    return light;
}

int main(void)
{
    static struct star stars[STAR_COUNT];
    double light = 0;
    for (int night = 0; night < NIGHTS; night++) {
        survey(stars);
        qsort(stars, STAR_COUNT, sizeof *stars, nearer_first);
        light += starlight(stars);
    }
    printf("The nearest star is %s, and the sky shines like %.0f Vegas.\n", stars[0].name,
           light / NIGHTS);
    return 0;
}
