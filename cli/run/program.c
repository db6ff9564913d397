#include "cli/run/program.h"

#include "cli/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits on a "#!" line, and on scripts that interpret scripts. */
enum { SCRIPT_LINE_MAX = 256, SCRIPT_DEPTH_MAX = 5 };

extern const ElfW(Ehdr) __ehdr_start; /* the linker's name for our own ELF header */

struct elf_facts {
    bool is_elf, is_32_bit, is_foreign, is_library;
    char loader[PATH_MAX]; /* empty if it needs none */
};

/* 0, or the errno value with which an exec would fail. */
static int execution_error(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return eaccess(path, X_OK) == 0 ? 0 : errno;
}

/* Not g_find_program_in_path, which cannot tell "not found" from "not executable". */
static char *search_path(const char *name, int *cause)
{
    if (strchr(name, '/')) {
        *cause = execution_error(name);
        return *cause ? NULL : g_strdup(name);
    }
    *cause = ENOENT;
    const char *search = g_getenv("PATH") ?: "/bin:/usr/bin";
    g_auto(GStrv) folders = g_strsplit(*search ? search : ".", ":", 0);
    for (char **folder = folders; *name && *folder; folder++) {
        g_autofree char *path = g_strconcat(**folder ? *folder : ".", "/", name, NULL);
        int error = execution_error(path);
        if (!error)
            return g_steal_pointer(&path);
        if (error == EACCES && g_file_test(path, G_FILE_TEST_EXISTS))
            *cause = EACCES;
    }
    return NULL;
}

int program_cannot_run(const char *name, int cause)
{
    if (cause == ENOENT && !strchr(name, '/') && execution_error(name) == 0)
        note("%s: command not found; for the one in this folder, write ./%s", name, name);
    else if (cause == ENOENT && !strchr(name, '/'))
        note("%s: command not found; check its spelling and PATH", name);
    else if (cause == ENOENT)
        note("cannot run %s: %s; check the path, or build it first", name, g_strerror(cause));
    else if (cause == EACCES)
        note("cannot run %s: %s; make it executable with chmod +x", name, g_strerror(cause));
    else
        note("cannot run %s: %s", name, g_strerror(cause));
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static bool has_soname(Elf *elf, const GElf_Phdr *dynamic)
{
    Elf_Data *entries = elf_getdata_rawchunk(elf, dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    for (size_t i = 0; entries && i < entries->d_size / sizeof(ElfW(Dyn)); i++)
        if (((const ElfW(Dyn) *)entries->d_buf)[i].d_tag == DT_SONAME)
            return true;
    return false;
}

static void read_elf_facts(int fd, struct elf_facts *facts)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    GElf_Phdr segment;
    facts->is_elf = elf && gelf_getehdr(elf, &header);
    facts->is_32_bit = facts->is_elf && header.e_ident[EI_CLASS] == ELFCLASS32;
    facts->is_foreign = facts->is_elf && header.e_machine != __ehdr_start.e_machine;
    for (int i = 0; facts->is_elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_DYNAMIC && !facts->is_32_bit)
            facts->is_library = has_soname(elf, &segment);
        if (segment.p_type == PT_INTERP &&
            pread(fd, facts->loader, MIN(segment.p_filesz, PATH_MAX - 1), segment.p_offset) < 0)
            facts->is_elf = false;
    }
    elf_end(elf);
}

/* Whether the exec raises privileges, which makes the loader ignore LD_PRELOAD. */
static const char *privilege_of(const char *path)
{
    struct stat status;
    struct statvfs volume;
    if (stat(path, &status) != 0 || statvfs(path, &volume) != 0 || volume.f_flag & ST_NOSUID ||
        prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is setuid";
    if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid())
        return "is setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

static void judge_binary(struct program *program, const char *path, const struct elf_facts *facts)
{
    const char *cause = privilege_of(path);
    const char *remedy = "profile a plain copy of it, made with cp";
    program->no_preload = true;
    if (facts->is_32_bit) {
        cause = "is a 32-bit program";
        remedy = "build it for 64 bits";
    } else if (facts->is_foreign) {
        cause = "is built for another processor";
        remedy = "build it for this one";
    } else if (strstr(facts->loader, "ld-musl")) {
        program->reason_for_perf = cause ? NULL : "is linked with musl";
        cause = "is linked with musl";
        remedy = "link it with glibc";
    } else if (!cause) {
        /* Even a static program may start others, which can be sampled. */
        program->no_preload = false;
        if (!facts->is_elf || *facts->loader || facts->is_library)
            return;
        cause = program->reason_for_perf = "is statically linked";
        remedy = "link it without -static (for Go: go build -ldflags=-linkmode=external)";
    }
    program->obstacle =
        g_strdup_printf("%s %s, so the sampler cannot be loaded into it and it runs unsampled; %s",
                        path, cause, remedy);
}

/* The program that a script's first line leads to, or NULL if this is no script. */
static char *interpreter_of(int fd)
{
    char line[SCRIPT_LINE_MAX + 1] = "", *rest;
    if (pread(fd, line, SCRIPT_LINE_MAX, 0) < 2 || !g_str_has_prefix(line, "#!"))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    const char *interpreter = strtok_r(line + 2, " \t", &rest);
    const char *argument = interpreter ? strtok_r(NULL, " \t", &rest) : NULL;
    int cause;
    char *through_env =
        argument && strcmp(interpreter, "/usr/bin/env") == 0 ? search_path(argument, &cause) : NULL;
    return through_env ?: g_strdup(interpreter);
}

static int lacks_interpreter(const struct program *program, const char *interpreter, int cause)
{
    note("cannot run %s: its interpreter %s: %s; %s", program->path, interpreter, g_strerror(cause),
         g_str_has_suffix(interpreter, "\r") ? "save the script with Unix line endings"
                                             : "install that, or name another");
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static int inspect(struct program *program, const char *path, int depth)
{
    struct elf_facts facts = {0};
    g_autofree char *interpreter = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        interpreter = interpreter_of(fd);
        read_elf_facts(fd, &facts);
        close(fd);
    }
    const char *needed = interpreter ?: *facts.loader && !facts.is_foreign ? facts.loader : NULL;
    int cause = needed ? execution_error(needed) : 0;
    if (cause)
        return lacks_interpreter(program, needed, cause);
    if (interpreter)
        return depth < SCRIPT_DEPTH_MAX ? inspect(program, interpreter, depth + 1)
                                        : program_cannot_run(program->path, ELOOP);
    judge_binary(program, path, &facts);
    return STATUS_OK;
}

int program_find(struct program *program, const char *name)
{
    int cause;
    program->path = search_path(name, &cause);
    return program->path ? inspect(program, program->path, 0) : program_cannot_run(name, cause);
}
