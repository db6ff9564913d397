/* Spends its time in hand-written assembly that has no unwind tables, for 100 ms a caller. */
#include <gmp.h>
#include <stdlib.h>
#include <time.h>
#include <zstd.h>

#define CALLER(name, work)                                                                         \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)                          \
            (work);                                                                                \
    }

static mpz_t large, small, result;
static char text[1 << 20], packed[1 << 20];
static size_t packed_size;

CALLER(multiply, mpz_mul(result, large, small))
CALLER(divide, mpz_tdiv_q(result, large, small))
CALLER(unpack, ZSTD_decompress(text, sizeof text, packed, packed_size))

int main(void)
{
    mpz_inits(large, small, result, NULL);
    mpz_ui_pow_ui(large, 3, 20000);
    mpz_ui_pow_ui(small, 7, 4000);
    /* The deepest first: the perf engine may shrink its copy to fit the stacks that it has seen. */
    multiply();
    divide();
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)(rand_r(&seed) % 64);
    packed_size = ZSTD_compress(packed, sizeof packed, text, sizeof text, 1);
    unpack();
    return ZSTD_isError(packed_size) != 0;
}
