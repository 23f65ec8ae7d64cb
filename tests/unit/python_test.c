/* Frames of a build that is seldom installed. Real interpreters are in test_record_python.py. */
#include "unit.h"

#include "python/interpreter.h"

#include <string.h>

#define INSTRUCTIONS 20

struct copies {
    uint64_t count;
    uint16_t *of_thread[3];
};

struct code {
    struct copies *copies;
    uint16_t instructions[INSTRUCTIONS];
};

struct frame {
    struct frame *caller;
    struct code *code;
    uint16_t *instruction;
    int32_t copy;
    uint8_t beside_copy, owner;
};

static bool read_own(const struct python *python, uint64_t address, void *out, size_t size)
{
    (void)python;
    memcpy(out, (void *)address, size);
    return true;
}

TEST(a_free_threaded_frame_is_placed_in_its_own_copy_of_the_code)
{
    struct python python = { read_own, .minor = 14, .is_free_threaded = true,
                             .at = { [FRAME_CALLER] = offsetof(struct frame, caller),
                                     [FRAME_CODE] = offsetof(struct frame, code),
                                     [FRAME_INSTRUCTION] = offsetof(struct frame, instruction),
                                     [FRAME_COPY] = offsetof(struct frame, copy),
                                     [FRAME_OWNER] = offsetof(struct frame, owner),
                                     [CODE_COPIES] = offsetof(struct code, copies),
                                     [CODE_INSTRUCTIONS] = offsetof(struct code, instructions) } };
    uint16_t second[INSTRUCTIONS], third[INSTRUCTIONS];
    struct code code = { 0 };
    struct copies copies = { 3, { code.instructions, second, third } };
    code.copies = &copies;
    for (int copy = 0; copy < 3; copy++) {
        struct frame frame = { NULL, &code, &copies.of_thread[copy][7 + copy], copy, 1 };
        uint64_t address = (uintptr_t)&frame;
        struct python_position position;
        struct python_site site;
        assert_true(python_next_position(&python, &address, &position));
        assert_true(python_site_at(&python, position, &site));
        assert_int_equal(site.instruction, 7 + copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_free_threaded_frame_is_placed_in_its_own_copy_of_the_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
