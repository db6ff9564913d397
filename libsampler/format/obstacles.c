#include "format/obstacles.h"

#define PLAIN_COPY "profile a plain copy of it, made with cp"

static const struct {
    bool bars_library;
    const char *text, *remedy;
} obstacles[OBSTACLES] = {
    [OBSTACLE_NONE] =
        {false, "never started the sampler",
         "see that it is linked dynamically with glibc 2.35 or later, and not setuid"},
    [OBSTACLE_STATIC] = {false, "is statically linked",
                         "link it without -static (for Go: go build -ldflags=-linkmode=external)"},
    [OBSTACLE_NO_LIBC] = {false, "uses no libc",
                          "link it with glibc (for Go: go build -ldflags=-linkmode=external)"},
    [OBSTACLE_MUSL] = {true, "is linked with musl", "link it with glibc"},
    [OBSTACLE_OWN_LOADER] = {false, "has a loader and libc of its own",
                             "run it with glibc 2.35 or later"},
    [OBSTACLE_32_BIT] = {true, "is a 32-bit program", "build it for 64 bits"},
    [OBSTACLE_OTHER_CPU] = {true, "is built for another processor", "build it for this one"},
    [OBSTACLE_SETUID] = {false, "is setuid", PLAIN_COPY},
    [OBSTACLE_SETGID] = {false, "is setgid", PLAIN_COPY},
    [OBSTACLE_CAPABILITIES] = {false, "has file capabilities", PLAIN_COPY},
    [OBSTACLE_VALGRIND] = {true, "is valgrind's emulator", "run the program without valgrind"},
    [OBSTACLE_OTHER_USER] = {true, "was started as another user, who may not open the recording",
                             "run sprof as that user"},
    [OBSTACLE_OUT_OF_REACH] = {true,
                               "was started in a chroot, container or sandbox that hides the "
                               "sampler or the recording",
                               "run sprof inside it"},
    [OBSTACLE_LOW_LIMIT] = {true, "was started under a limit that leaves the sampler no room",
                            "raise ulimit -v, -d or -s"},
    [OBSTACLE_OTHER_RECORDING] = {false, "was given to another run of sprof", "read that profile"},
    [OBSTACLE_CALLS_TRAPPED] = {false, "had the kernel trap its system calls, as emulators do",
                                "turn that off to see the rest"},
};

bool obstacle_bars_library(enum obstacle obstacle)
{
    return obstacles[obstacle].bars_library;
}

bool obstacle_yields_to_perf(enum obstacle obstacle)
{
    return obstacle >= OBSTACLE_STATIC && obstacle <= OBSTACLE_OWN_LOADER;
}

const char *obstacle_text(enum obstacle obstacle)
{
    return obstacles[obstacle].text;
}

const char *obstacle_remedy(enum obstacle obstacle)
{
    return obstacles[obstacle].remedy;
}
