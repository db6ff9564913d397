/* Raw recordings in memory, for cases that a real program cannot be made to produce on cue.
 * Modules, nodes and samples are placed by hand, since the writer would neither repeat nor damage
 * them. */
#pragma once

#include "profile/files/load.h"
#include "record/writer.h"

#define MS UINT64_C(1000000)
#define RECORDING_START_NS (1000 * MS)

/* An empty recording at 1000 Hz that began at RECORDING_START_NS. Free it with g_free. */
struct recording_header *built_recording(enum sampling_clock clock, size_t capacity);

/* It has no node index. */
struct writer built_writer(struct recording_header *recording);

/* Each of these adds to the current generation, and gives the new record. */

void *built_block(struct recording_header *recording, enum block_kind kind, uint32_t size,
                  const void *owner);
struct module_block *built_module(struct recording_header *recording, const char *path);
/* `command` is split at its spaces. */
struct process_block *built_process(struct recording_header *recording, int32_t pid,
                                    uint64_t start_ns, const char *command);
struct thread_block *built_thread(struct recording_header *recording,
                                  const struct process_block *process, int32_t tid);
struct launch_block *built_launch(struct recording_header *recording,
                                  const struct process_block *launcher, int32_t pid,
                                  uint64_t time_ns, const char *path);
/* `nodes` and `samples` are blocks with room left. `parent` may be NULL. */
struct node_record *built_node(struct recording_header *recording, struct nodes_block *nodes,
                               const struct node_record *parent, const struct module_block *module,
                               uint64_t address);
struct sample_record *built_sample(struct recording_header *recording,
                                   struct samples_block *samples, const struct node_record *stack,
                                   uint64_t time_ns);
