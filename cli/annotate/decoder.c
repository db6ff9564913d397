#include "cli/annotate/decoder.h"

#include "arch/disassembly.h"
#include "view/names/word_lists.h"

#include <dlfcn.h>
#include <inttypes.h>

#define CAPSTONE_LIBRARY "libcapstone.so." G_STRINGIFY(CS_API_MAJOR)
#define CAPSTONE_CALLS(X)                                                                          \
    X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_free) X(cs_close)
#define DECLARE_CALL(name) __typeof__(name) *(name);
#define FIND_CALL(name) found = found && (capstone.name = dlsym(library, #name));

static struct {
    CAPSTONE_CALLS(DECLARE_CALL)
} capstone;

static bool load_capstone(GError **error)
{
    void *library = dlopen(CAPSTONE_LIBRARY, RTLD_LAZY);
    bool found = library != NULL;
    CAPSTONE_CALLS(FIND_CALL)
    if (!found)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                    "--asm needs capstone (%s): install libcapstone%d", dlerror(), CS_API_MAJOR);
    return found;
}

static bool open_decoder(unsigned machine, csh *decoder, GError **error)
{
    if (!load_capstone(error))
        return false;
    const struct disassembly *cpu = disassembly_for(machine);
    if (cpu && capstone.cs_open(cpu->arch, cpu->mode, decoder) == CS_ERR_OK) {
        capstone.cs_option(*decoder, CS_OPT_SYNTAX, cpu->syntax);
        return true;
    }
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSYS,
                "--asm cannot decode the code of ELF machine %u", machine);
    return false;
}

static uint64_t target_of(const cs_insn *decoded, const char *text, unsigned machine)
{
    const char *hash = strrchr(decoded->op_str, '#');
    const char *operand = hash ? hash + 1 : decoded->op_str;
    if (strncmp(operand, "0x", 2) != 0)
        return 0;
    char *end;
    uint64_t target = g_ascii_strtoull(operand, &end, 16);
    return !*end && starts_with_any(text, disassembly_for(machine)->branches) ? target : 0;
}

static char *text_of(const cs_insn *decoded)
{
    static const char gap[] = "        ";
    const char *rest_of_gap = &gap[MIN(strlen(decoded->mnemonic), sizeof gap - 2)];
    return g_strchomp(g_strconcat(decoded->mnemonic, rest_of_gap, decoded->op_str, NULL));
}

static struct listed_instruction decode_one(csh decoder, unsigned machine, cs_insn *decoded,
                                            const uint8_t *bytes, size_t size, uint64_t address,
                                            uint64_t to_landmark)
{
    struct listed_instruction instruction = {.address = address, .size = MIN(size, to_landmark)};
    if (capstone.cs_disasm_iter(decoder, &bytes, &size, &address, decoded)) {
        instruction.size = decoded->size;
        instruction.text = text_of(decoded);
        instruction.target = target_of(decoded, instruction.text, machine);
    } else {
        instruction.text = g_strdup_printf("(%" PRIu64 " bytes not decoded)", instruction.size);
    }
    return instruction;
}

static void clear_instruction(void *instruction)
{
    g_free(((struct listed_instruction *)instruction)->text);
}

GArray *decode_instructions(GBytes *code, uint64_t address, unsigned machine,
                            const GArray *landmarks, GError **error)
{
    csh decoder;
    if (!open_decoder(machine, &decoder, error))
        return NULL;
    cs_insn *decoded = capstone.cs_malloc(decoder);
    GArray *instructions = g_array_new(false, false, sizeof(struct listed_instruction));
    g_array_set_clear_func(instructions, clear_instruction);

    size_t size;
    const uint8_t *bytes = g_bytes_get_data(code, &size);
    const uint64_t *known = (const uint64_t *)landmarks->data;
    uint32_t next = 0;
    for (uint64_t offset = 0; offset < size;) {
        while (next < landmarks->len && known[next] <= address + offset)
            next++;
        uint64_t to_landmark = next < landmarks->len ? known[next] - address - offset : size;
        struct listed_instruction instruction =
            decode_one(decoder, machine, decoded, bytes + offset, size - offset, address + offset,
                       to_landmark);
        g_array_append_val(instructions, instruction);
        offset += instruction.size;
    }
    capstone.cs_free(decoded, 1);
    capstone.cs_close(&decoder);
    return instructions;
}
