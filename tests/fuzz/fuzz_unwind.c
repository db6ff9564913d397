/* Any code, stack and registers. The tables have any rows that a compiler could write; libunwind
 * itself is not proof against others. */
#include "arch/frames.h"
#include "tests/unit/support/made_up_process.h"
#include "unwind/loading.h"

#include <stdlib.h>
#include <string.h>

enum { FUNCTIONS = 8, TABLED = 4, STACK_WORDS = 48 };

struct input {
    struct {
        uint8_t kind, base, offset, saved, saved_at;
    } rows[TABLED];
    uint16_t registers[REGISTER_COUNT], stack[STACK_WORDS];
    uint8_t code[FUNCTIONS * MADE_UP_FUNCTION_BYTES];
};

/* Most words point into the code or the stack. */
static uint64_t word_from(uint16_t choice)
{
    uint64_t rest = choice / 4;
    switch (choice % 4) {
    case 0:
        return MADE_UP_CODE + rest % (FUNCTIONS * MADE_UP_FUNCTION_BYTES + 8);
    case 1:
        return MADE_UP_CODE + rest % FUNCTIONS * MADE_UP_FUNCTION_BYTES + MADE_UP_RETURN_OFFSET;
    case 2:
        return MADE_UP_STACK + rest % (8 * STACK_WORDS + 16) - 8;
    default:
        return rest % 2 ? rest / 2 : -rest;
    }
}

static void add_functions(struct made_up_process *process, const struct input *input)
{
    for (int i = 0; i < TABLED; i++) {
        uint8_t base = input->rows[i].base % REGISTER_COUNT, offset = input->rows[i].offset % 64;
        uint8_t saves = 0x80 | input->rows[i].saved % REGISTER_COUNT,
                at = input->rows[i].saved_at % 128;
        const uint8_t rows[][7] = {{0x0c, base, offset, saves, at},
                                   {0x0f, 2, 0x70 + base, offset, saves, at},
                                   {0x0f, 3, 0x70 + base, offset, 0x06, saves, at},
                                   {0x07, FRAME_PC}};
        made_up_function(process, rows[input->rows[i].kind % 4], sizeof rows[0]);
    }
    for (int i = TABLED; i < FUNCTIONS; i++)
        made_up_function(process, NULL, 0);
    for (size_t i = 0; i < sizeof input->code; i++)
        process->code->data[i] = input->code[i] ?: process->code->data[i];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct walker *walker;
    const char *error;
    if (!walker && !(walker = walker_create(&error)))
        abort();
    struct input input = {0};
    memcpy(&input, data, MIN(size, sizeof input));
    struct made_up_process process;
    made_up_init(&process);
    add_functions(&process, &input);
    for (int i = 0; i < STACK_WORDS; i++)
        made_up_word(&process, word_from(input.stack[i]));
    made_up_finish(&process);

    /* The second walk goes by the caches. */
    for (int pass = 0; pass < 2; pass++) {
        struct registers registers;
        for (int i = 0; i < REGISTER_COUNT; i++)
            registers.value[i] = word_from(input.registers[i] + (i == FRAME_SP ? 34 : 0));
        static struct frame frames[UNWIND_MAX_FRAMES];
        uint32_t count;
        enum walk_end end = unwind(walker, &process.target, &registers, frames, &count);
        if (end >= WALK_BUSY || count == 0 || count > UNWIND_MAX_FRAMES)
            abort();
    }
    made_up_deinit(&process);
    return 0;
}
