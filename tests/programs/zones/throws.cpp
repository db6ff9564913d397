// Zones in templates, members and lambdas, left by exceptions.
#include <sprof.h>
#include <stdexcept>
#include <string>

template <int Limit> struct Parser {
    void parse(int depth)
    {
        SPROF_FUNCTION();
        if (depth == Limit)
            throw std::runtime_error("too deep");
        parse(depth + 1);
    }
};

int main()
{
    int caught = 0;
    auto attempt = [&](const std::string &name) {
        SPROF_ZONE(name.c_str());
        try {
            Parser<3>().parse(1);
        } catch (const std::exception &) {
            SPROF_ZONE("recover");
            caught++;
        }
    };
    for (int i = 0; i < 10; i++)
        attempt("attempt " + std::to_string(i % 2));
    return caught == 10 ? 0 : 1;
}
