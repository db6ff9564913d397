// A small ray tracer that renders frames on three threads, with zones. The argument is the number
// of frames.
#include <sprof.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <pthread.h>
#include <random>
#include <string>
#include <thread>
#include <vector>

constexpr int WIDTH = 480, HEIGHT = 320, TILE_ROWS = 32, WORKERS = 3;

struct Vec {
    float x, y, z;
};

static Vec along(Vec from, Vec direction, float distance)
{
    return {from.x + direction.x * distance, from.y + direction.y * distance,
            from.z + direction.z * distance};
}

static float dot(Vec a, Vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static Vec unit(Vec v)
{
    return along({}, v, 1 / std::sqrt(dot(v, v)));
}

struct Sphere {
    Vec centre;
    float radius;
    int material;
};

struct Scene {
    std::vector<Sphere> spheres;
    std::map<std::string, float> gloss;
};

static float intersect(const Sphere &sphere, Vec origin, Vec direction)
{
    Vec offset = along(sphere.centre, origin, -1);
    float middle = dot(offset, direction);
    float reach = middle * middle - dot(offset, offset) + sphere.radius * sphere.radius;
    return reach < 0 ? -1 : middle - std::sqrt(reach);
}

[[gnu::noinline]] static const Sphere *nearest_hit(const Scene &scene, Vec origin, Vec direction,
                                                   float &distance)
{
    const Sphere *nearest = nullptr;
    distance = INFINITY;
    for (const Sphere &sphere : scene.spheres) {
        float hit = intersect(sphere, origin, direction);
        if (hit > 1e-3f && hit < distance) {
            nearest = &sphere;
            distance = hit;
        }
    }
    return nearest;
}

static bool in_shadow(const Scene &scene, Vec point, Vec light)
{
    float distance;
    return nearest_hit(scene, point, light, distance);
}

static std::string material_name(int material)
{
    return "materials/polished/" + std::to_string(material);
}

[[gnu::noinline]] static float shade(const Scene &scene, const Sphere &ball, Vec point)
{
    Vec light = unit({1, 2, -2});
    Vec normal = unit(along(point, ball.centre, -1));
    auto name = material_name(ball.material);
    float gloss = scene.gloss.at(name);
    float lit = std::max(0.0f, dot(normal, light));
    float highlight = std::pow(lit, gloss);
    if (in_shadow(scene, point, light))
        return 0.1f;
    return 0.1f + 0.6f * lit + 0.3f * highlight;
}

[[gnu::noinline]] static float trace(const Scene &scene, Vec origin, Vec direction, int bounces)
{
    float distance;
    const Sphere *sphere = nearest_hit(scene, origin, direction, distance);
    if (!sphere)
        return 0.2f;
    Vec point = along(origin, direction, distance);
    float colour = shade(scene, *sphere, point);
    if (bounces == 0)
        return colour;
    Vec normal = unit(along(point, sphere->centre, -1));
    Vec reflected = along(direction, normal, -2 * dot(direction, normal));
    return 0.7f * colour + 0.3f * trace(scene, point, reflected, bounces - 1);
}

[[gnu::noinline]] static void render_tile(const Scene &scene, int top, std::vector<float> &image)
{
    SPROF_ZONE("tile");
    for (int y = top; y < top + TILE_ROWS; y++)
        for (int x = 0; x < WIDTH; x++) {
            Vec direction = unit({x - WIDTH / 2.0f, y - HEIGHT / 2.0f, WIDTH});
            image[y * WIDTH + x] = trace(scene, {}, direction, 1);
        }
}

[[gnu::noinline]] static Scene load_scene()
{
    SPROF_ZONE("load");
    std::mt19937 random(7);
    std::normal_distribution<float> spread(0, 3);
    Scene scene;
    for (int i = 0; i < 200; i++)
        scene.gloss[material_name(i)] = 8 + i % 40;
    for (int i = 0; i < 300000; i++)
        scene.spheres.push_back(
            {{spread(random), spread(random), 14 + spread(random)}, 2, i % 200});
    std::shuffle(scene.spheres.begin(), scene.spheres.end(), random);
    scene.spheres.resize(24);
    return scene;
}

[[gnu::noinline]] static void animate(Scene &scene, int frame)
{
    for (Sphere &sphere : scene.spheres)
        sphere.centre.x += std::sin(frame + sphere.centre.y) / 4;
}

[[gnu::noinline]] static void adjust_exposure(std::vector<float> &image)
{
    SPROF_ZONE("exposure");
    std::vector<float> sorted = image;
    std::sort(sorted.begin(), sorted.end());
    float white = sorted[sorted.size() * 99 / 100];
    for (float &pixel : image)
        pixel = std::pow(std::min(pixel / white, 1.0f), 1 / 2.2f);
}

[[gnu::noinline]] static size_t encode_frame(const std::vector<float> &image)
{
    SPROF_ZONE("encode");
    std::string text;
    char number[16];
    for (float pixel : image) {
        std::snprintf(number, sizeof number, "%.3f ", pixel);
        text += number;
    }
    return text.size();
}

class Renderer
{
  public:
    explicit Renderer(const Scene &scene) : image(WIDTH * HEIGHT), scene(scene)
    {
        for (int i = 1; i <= WORKERS; i++)
            workers.emplace_back(&Renderer::work, this, i);
    }

    ~Renderer()
    {
        start(-1);
        for (std::thread &worker : workers)
            worker.join();
    }

    void render()
    {
        SPROF_ZONE("render");
        start(HEIGHT / TILE_ROWS);
        std::unique_lock<std::mutex> lock(mutex);
        changed.wait(lock, [this] { return unfinished == 0; });
    }

    std::vector<float> image;

  private:
    void start(int tiles)
    {
        std::lock_guard<std::mutex> lock(mutex);
        waiting = unfinished = tiles;
        changed.notify_all();
    }

    void work(int number)
    {
        pthread_setname_np(pthread_self(), ("worker-" + std::to_string(number)).c_str());
        std::unique_lock<std::mutex> lock(mutex);
        for (;;) {
            changed.wait(lock, [this] { return waiting != 0; });
            if (waiting < 0)
                return;
            int tile = --waiting;
            lock.unlock();
            render_tile(scene, tile * TILE_ROWS, image);
            lock.lock();
            if (--unfinished == 0)
                changed.notify_all();
        }
    }

    const Scene &scene;
    std::mutex mutex;
    std::condition_variable changed;
    int waiting = 0, unfinished = 0;
    std::vector<std::thread> workers;
};

int main(int argc, char **argv)
{
    Scene scene = load_scene();
    Renderer renderer(scene);
    size_t bytes = 0;
    for (int frame = 0; frame < (argc > 1 ? std::atoi(argv[1]) : 8); frame++) {
        animate(scene, frame);
        renderer.render();
        adjust_exposure(renderer.image);
        bytes += encode_frame(renderer.image);
    }
    std::printf("%zu bytes\n", bytes);
}
