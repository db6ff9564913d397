// Functions that gcc gives no linkage name, and members that the compiler writes.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#define INLINED inline __attribute__((always_inline))

namespace shop
{
struct Order {
    std::string customer;
    std::vector<int> prices;
};

struct Receipt {
    std::string text;
    Receipt() = default;
    Receipt(const Receipt &) = default;
    ~Receipt()
    {
        std::puts(text.c_str());
    }
};

namespace
{
struct Till {
    volatile long sum = 0;
    INLINED void ring(int price)
    {
        sum = sum + price;
    }
};
} // namespace

static INLINED int discount(int price)
{
    return price * 7 / 9;
}

template <typename Item> __attribute__((noinline)) long total(const std::vector<Item> &orders)
{
    Till till;
    for (Item order : orders)
        for (int price : order.prices)
            till.ring(discount(price));
    return till.sum;
}

__attribute__((noinline)) void rank(std::vector<Order> &orders, int pivot)
{
    std::sort(orders.begin(), orders.end(), [pivot](const Order &a, const Order &b) {
        return a.prices[0] % pivot < b.prices[0] % pivot;
    });
    auto announce = [&](int place) __attribute__((noinline))
    {
        std::puts(orders[place].customer.c_str());
    };
    announce(pivot % 3);
}
} // namespace shop

int main(int argc, char **argv)
{
    std::vector<shop::Order> orders(100, {argv[0], {argc, 2, 3}});
    shop::rank(orders, argc + 6);
    shop::Receipt receipt{argv[0]};
    shop::Receipt copy = receipt;
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 8; i++)
        sum += shop::total(orders) * i;
    return sum == 0;
}
