// Ranks documents against queries on a thread pool. The line marked SLOW copies each document only
// to read it; -DFIXED takes a reference instead. The argument is the number of queries.
#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <numeric>
#include <queue>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace search
{

class ThreadPool
{
  public:
    explicit ThreadPool(unsigned count)
    {
        while (count-- > 0)
            workers.emplace_back([this] { work(); });
    }

    ~ThreadPool()
    {
        for (size_t i = 0; i < workers.size(); i++)
            push(nullptr);
        for (auto &worker : workers)
            worker.join();
    }

    template <class Task> auto submit(Task task)
    {
        auto packaged = std::make_shared<std::packaged_task<decltype(task())()>>(std::move(task));
        push([packaged] { (*packaged)(); });
        return packaged->get_future();
    }

  private:
    void push(std::function<void()> task)
    {
        std::lock_guard<std::mutex> lock(mutex);
        tasks.push(std::move(task));
        ready.notify_one();
    }

    std::function<void()> pop()
    {
        std::unique_lock<std::mutex> lock(mutex);
        ready.wait(lock, [this] { return !tasks.empty(); });
        auto task = std::move(tasks.front());
        tasks.pop();
        return task;
    }

    void work()
    {
        while (auto task = pop())
            task();
    }

    std::vector<std::thread> workers;
    std::queue<std::function<void()>> tasks;
    std::mutex mutex;
    std::condition_variable ready;
};

struct Document {
    std::string title;
    std::vector<std::string> tags;
    std::vector<float> embedding;
    std::vector<double> history;
};

struct Hit {
    size_t document;
    double score;
};

template <class Number>
__attribute__((noinline)) Number dot(const std::vector<Number> &a, const std::vector<Number> &b)
{
    Number sum = 0;
    for (size_t i = 0; i < a.size(); i++)
        sum += a[i] * b[i];
    return sum;
}

double score(const Document &document, const Document &query)
{
    double closeness = dot(document.embedding, query.embedding);
    return closeness + dot(document.history, query.history);
}

std::vector<Hit> rank(const std::vector<Document> &corpus, const Document &query)
{
    std::vector<Hit> hits;
    for (size_t i = 0; i < corpus.size(); i++) {
#ifdef FIXED
        const auto &document = corpus[i];
#else
        const auto document = corpus[i]; // SLOW
#endif
        hits.push_back({i, score(document, query)});
    }
    std::sort(hits.begin(), hits.end(),
              [](const Hit &a, const Hit &b) { return a.score > b.score; });
    hits.resize(10);
    return hits;
}

Document invent(std::mt19937 &random)
{
    std::uniform_real_distribution<float> weight(-1, 1);
    Document document{"document number " + std::to_string(random()), {}, {}, {}};
    for (int i = 0; i < 16; i++)
        document.tags.push_back("a/rather/long/category/" + std::to_string(random() % 100));
    std::generate_n(std::back_inserter(document.embedding), 96, [&] { return weight(random); });
    std::generate_n(std::back_inserter(document.history), 96, [&] { return weight(random); });
    return document;
}

} // namespace search

int main(int argc, char **argv)
{
    std::mt19937 random(1);
    std::vector<search::Document> corpus(2000);
    std::generate(corpus.begin(), corpus.end(), [&] { return search::invent(random); });

    search::ThreadPool pool(4);
    std::vector<std::future<std::vector<search::Hit>>> answers;
    for (int i = 0, queries = argc > 1 ? atoi(argv[1]) : 2000; i < queries; i++) {
        const auto *query = &corpus[i % corpus.size()];
        answers.push_back(pool.submit([&corpus, query] { return search::rank(corpus, *query); }));
    }
    size_t checksum = 0;
    for (auto &answer : answers)
        checksum += answer.get().back().document;
    printf("%zu\n", checksum);
}
