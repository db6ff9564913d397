#include "capture/handler/sampler.h"

#include "record/stack_tree.h"

struct sampler sampler;
static struct node_index node_index;

static long advise(void *start, size_t size, int advice)
{
    return KERNEL(SYS_madvise, start, size, advice);
}

void sampler_use_recording(struct recording_header *recording, uint64_t mapped_size)
{
    sampler.writer.node_index = &node_index;
    sampler.writer.advise = advise;
    sampler.writer.mapped_size = mapped_size;
    sampler.writer.recording = recording;
}
