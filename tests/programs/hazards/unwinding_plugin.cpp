// Loaded by a C program, which has no exception runtime of its own.
#include <pthread.h>
#include <stdexcept>

struct Counted {
    int *count;
    ~Counted()
    {
        ++*count;
    }
};

extern "C" void throw_and_catch(int *destructors)
{
    try {
        Counted counted{destructors};
        throw std::runtime_error("caught below");
    } catch (const std::exception &) {
    }
}

extern "C" void *exit_thread(void *destructors)
{
    Counted counted{static_cast<int *>(destructors)};
    pthread_exit(nullptr);
}
