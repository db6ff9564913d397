/* The ELF objects behind other processes' mappings, each opened and put in the recording once. */
#pragma once

#include "perf/image.h"
#include "perf/proc.h"
#include "record/writer.h"

/* Is told of each module while thread `tid` probably still has it. */
typedef void module_listener(const struct module_block *module, int tid);

struct code_files {
    const struct writer *writer;
    module_listener *listener; /* or NULL */
    GHashTable *in_use;
};

/* Counts its references, so that a deleted file's room is freed once no process has it. */
struct code_file {
    struct code_files *owner;
    uint64_t device, inode, size, changed_ns;
    struct image *image;
    recording_ref module;
    uint64_t fingerprint; /* of its contents */
};

void code_files_init(struct code_files *files, const struct writer *writer,
                     module_listener *listener);
/* Every file must have been released. */
void code_files_deinit(struct code_files *files);

/* NULL for a mapping of no ELF object. `root` is as for proc_open_mapped_file. */
struct code_file *code_file_of(struct code_files *files, int tid, int root,
                               const struct mapping *mapping);

/* These two take NULL. */
struct code_file *code_file_acquire(struct code_file *file);
void code_file_release(struct code_file *file);

/* The module for a process's code that lies in no file, such as a JIT's. */
recording_ref code_files_add_anonymous(struct code_files *files, int pid, int tid);
