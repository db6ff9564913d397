// gcc marks a coroutine's body as artificial, and puts it in the class beside implicit members.
#include <coroutine>
#include <cstdio>

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {};
        }
        std::suspend_never initial_suspend()
        {
            return {};
        }
        std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
};

struct Printer {
    Task squares(int count)
    {
        for (int i = 0; i < count; i++) {
            std::printf("%d\n", i * i);
            co_await std::suspend_always{};
        }
    }
};

int main(int argc, char **)
{
    Printer().squares(argc);
}
