// Times and profiles one function, on input that is shuffled before each call.
//
//     c++ -O2 -g bench.cpp $(pkg-config --cflags --libs sprof) -o bench && ./bench
#include <algorithm>
#include <numeric>
#include <random>
#include <sprof.h>
#include <vector>

struct Input {
    std::vector<int> numbers = std::vector<int>(1000);
    std::mt19937 random;
};

static void shuffle(void *argument)
{
    auto &input = *static_cast<Input *>(argument);
    std::iota(input.numbers.begin(), input.numbers.end(), 0);
    std::shuffle(input.numbers.begin(), input.numbers.end(), input.random);
}

static void sort_halves(void *argument)
{
    auto &numbers = static_cast<Input *>(argument)->numbers;
    auto middle = numbers.begin() + numbers.size() / 2;
    std::sort(numbers.begin(), middle);
    std::stable_sort(middle, numbers.end());
}

int main()
{
    Input input;
    sprof_bench_options options = {};
    options.size = sizeof options;
    options.setup = shuffle;
    sprof_profile *profile;
    if (sprof_bench(sort_halves, &input, &options, &profile) < 0) {
        fprintf(stderr, "%s\n", sprof_error());
        return 1;
    }
    sprof_print(profile, stdout, nullptr);
    sprof_profile_free(profile);
}
