#include "cli/run/file_keeper.h"

#include "symbols/elf/file.h"
#include "symbols/kept_files.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_CHAIN = 4096 };

static void add_children(GArray *pids, const char *pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%s/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(folder, 0, NULL);
    for (const char *task; tasks && (task = g_dir_read_name(tasks));) {
        g_autofree char *path = g_build_filename(folder, task, "children", NULL), *list = NULL;
        g_file_get_contents(path, &list, NULL, NULL);
        pid_t child;
        for (char *next = list; next && (child = (pid_t)g_ascii_strtoll(next, &next, 10)) > 0;)
            g_array_append_val(pids, child);
    }
}

/* A recorded pid may be of another namespace, so the process is looked for among our descendants,
 * the youngest generation first. */
static bool keep_through_descendants(const struct profile_module *module)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
    add_children(pids, "self");
    for (guint i = 0; i < pids->len; i++) {
        g_autofree char *pid = g_strdup_printf("%d", g_array_index(pids, pid_t, i));
        add_children(pids, pid);
    }
    for (guint i = pids->len; i-- > 0;)
        if (kept_files_add(module, g_array_index(pids, pid_t, i)))
            return true;
    return false;
}

/* The command can write anything into the recording, so the block is copied before it is used. */
static void keep(struct module_block *shared, size_t room, uint64_t recording_id)
{
    struct module_block block = *shared;
    g_autofree char *path = g_strndup(shared->path, MIN(room, PATH_MAX));
    g_autofree char *build_id = cursor_to_hex(
        (struct cursor){.data = block.build_id, .size = MIN(block.build_id_size, BUILD_ID_MAX)});
    struct profile_module module = {.kind = block.kind,
                                    .pid = block.pid,
                                    .recording_id = recording_id,
                                    .path = path,
                                    .build_id = build_id,
                                    .file_size = block.file_size,
                                    .file_mtime_ns = block.file_mtime_ns};
    if (kept_files_add(&module, 0) || keep_through_descendants(&module))
        __atomic_store_n(&shared->file_state, FILE_KEPT, __ATOMIC_RELAXED);
}

static void keep_announced(struct file_keeper *keeper)
{
    struct recording_header *recording = keeper->recording;
    for (int bucket = 0; bucket < MODULE_INDEX_SIZE; bucket++) {
        recording_ref ref = __atomic_load_n(&recording->module_index[bucket], __ATOMIC_ACQUIRE);
        uint64_t end = MIN(keeper->mapped_size, recording->used);
        for (int i = 0; ref && i < LONGEST_CHAIN; i++) {
            uint64_t path_offset = (uint64_t)ref * RECORDING_REF_UNIT + sizeof(struct module_block);
            if (path_offset > end)
                break;
            struct module_block *module = recording_at(recording, ref);
            if (module->file_state == FILE_ANNOUNCED &&
                g_hash_table_add(keeper->tried, GUINT_TO_POINTER(ref)))
                keep(module, end - path_offset, recording->id);
            ref = module->block.next;
        }
    }
}

static void *keep_until_stopped(void *data)
{
    struct file_keeper *keeper = data;
    uint32_t *announcements = &keeper->recording->announcements;
    for (;;) {
        uint32_t seen = __atomic_load_n(announcements, __ATOMIC_ACQUIRE);
        if (g_atomic_int_get(&keeper->stopping))
            return NULL;
        keep_announced(keeper);
        syscall(SYS_futex, announcements, FUTEX_WAIT, seen, NULL);
    }
}

void file_keeper_start(struct file_keeper *keeper, const struct recording_file *recording)
{
    *keeper = (struct file_keeper){recording->header, recording->mapped_size,
                                   .tried = g_hash_table_new(NULL, NULL)};
    keeper->thread = g_thread_try_new("file keeper", keep_until_stopped, keeper, NULL);
}

void file_keeper_stop(struct file_keeper *keeper)
{
    g_atomic_int_set(&keeper->stopping, true);
    __atomic_fetch_add(&keeper->recording->announcements, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &keeper->recording->announcements, FUTEX_WAKE, 1);
    if (keeper->thread)
        g_thread_join(keeper->thread);
    g_hash_table_unref(keeper->tried);
}
