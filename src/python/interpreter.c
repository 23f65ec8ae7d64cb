#include "python/interpreter.h"

#include <string.h>

#define OLDEST 10
#define FIRST_DESCRIBED 13
#define LARGEST_HEADER 256
#define FREE_THREADED_FLAG 16
/* 3.10 keeps only the pthread_t; glibc has the kernel's id this far into it, on x86-64. */
#define ID_IN_PTHREAD 720
/* From this owner up, a frame marks a call from C and has no code of the user's. */
#define OWNED_BY_C 3
#define REFERENCE_TAG 3

/* In the order of enum python_member, as offsetof gives them with each release's own headers. From
 * 3.13 the run-time state begins with a table of offsets, and these are places in that. */
static const uint16_t layouts[][PYTHON_MEMBERS] = {
    { 32, 0, 8, 8, 176, 24, 24, 32, 96, 0, 104, 112, 120, 40, 128, 16, 32, 16, 32, 48 },
    { 40, 0, 16, 8, 160, 56, 48, 32, 56, 69, 112, 128, 136, 72, 184, 16, 32, 16, 32, 48 },
    { 40, 0, 72, 8, 144, 56, 8, 0, 56, 70, 112, 128, 136, 68, 192, 16, 32, 16, 32, 40 },
    { 40,  64,  72,  168, 200, 184, 232, 240, 248, 264,
      280, 296, 304, 312, 344, 520, 528, 552, 544, 560 },
    { 40,  64,  72,  192, 224, 208, 256, 264, 272, 288, 320,
      336, 344, 352, 384, 600, 608, 632, 624, 640, 304, 392 },
};

bool python_open(struct python *python, uint64_t version, bool has_3_10_symbol)
{
    python->minor = version           ? (uint8_t)(python_word(python, version) >> 16)
                    : has_3_10_symbol ? OLDEST
                                      : 0;
    size_t row = (size_t)python->minor - OLDEST;
    if (row >= sizeof layouts / sizeof *layouts)
        return false;
    bool is_described = python->minor >= FIRST_DESCRIBED;
    python->is_free_threaded =
        is_described && python_word(python, python->runtime + FREE_THREADED_FLAG);
    for (enum python_member member = 0; member < PYTHON_MEMBERS; member++) {
        uint16_t at = layouts[row][member];
        python->at[member] = is_described && at ? python_word(python, python->runtime + at) : at;
        if (member >= FRAME_CALLER && python->at[member] > LARGEST_HEADER - sizeof(uint64_t))
            return false;
    }
    return python->at[CODE_INSTRUCTIONS] != 0;
}

static uint64_t member_of(const struct python *python, uint64_t address, enum python_member member)
{
    return python_word(python, address + python->at[member]);
}

bool python_next_thread(const struct python *python, struct python_thread *thread)
{
    thread->state = thread->state ? member_of(python, thread->state, THREAD_NEXT) : 0;
    if (!thread->state) {
        thread->interpreter = thread->interpreter
                                  ? member_of(python, thread->interpreter, INTERPRETER_NEXT)
                                  : member_of(python, python->runtime, RUNTIME_INTERPRETERS);
        if (!thread->interpreter)
            return false;
        thread->state = member_of(python, thread->interpreter, INTERPRETER_THREADS);
    }
    thread->id = thread->state ? member_of(python, thread->state, THREAD_ID) : 0;
    if (python->minor == OLDEST && thread->id)
        thread->id = (uint32_t)python_word(python, thread->id + ID_IN_PTHREAD);
    return true;
}

uint64_t python_top_frame(const struct python *python, uint64_t state)
{
    uint64_t found = state ? member_of(python, state, THREAD_FRAME) : 0;
    /* These two point to it from a record on the C stack. */
    if (found && (python->minor == 11 || python->minor == 12))
        return python_word(python, found + (python->minor == 11 ? 8 : 0));
    return found;
}

static uint64_t field(const struct python *python, const uint8_t *header, enum python_member member)
{
    uint64_t word;
    memcpy(&word, header + python->at[member], sizeof word);
    return word;
}

bool python_next_position(const struct python *python, uint64_t *frame,
                          struct python_position *position)
{
    const uint16_t *at = python->at;
    uint8_t header[LARGEST_HEADER] = { 0 };
    size_t frame_bytes =
        python->minor == OLDEST ? at[FRAME_INSTRUCTION] + 4U : at[FRAME_OWNER] + 1U;
    for (int skipped = 0;; skipped++) {
        if (!*frame || skipped > 8 || !python->read(python, *frame, header, frame_bytes))
            return false;
        if (python->minor == OLDEST || header[at[FRAME_OWNER]] < OWNED_BY_C)
            break;
        *frame = field(python, header, FRAME_CALLER);
    }
    position->code = field(python, header, FRAME_CODE) & ~(uint64_t)REFERENCE_TAG;
    position->instruction = field(python, header, FRAME_INSTRUCTION);
    position->copy = at[FRAME_COPY] ? (uint32_t)field(python, header, FRAME_COPY) : 0;
    if (!position->code)
        return false;
    *frame = field(python, header, FRAME_CALLER);
    return true;
}

/* The first copy is in the code object. A table of them all follows a word that counts them. */
static uint64_t first_instruction(const struct python *python, const uint8_t *code_header,
                                  struct python_position position)
{
    if (!position.copy)
        return position.code + python->at[CODE_INSTRUCTIONS];
    uint64_t copies = field(python, code_header, CODE_COPIES) + sizeof(uint64_t);
    return python_word(python, copies + position.copy * sizeof(uint64_t));
}

bool python_site_at(const struct python *python, struct python_position position,
                    struct python_site *site)
{
    uint8_t header[LARGEST_HEADER] = { 0 };
    if (!python->read(python, position.code, header, python->at[CODE_INSTRUCTIONS]))
        return false;
    uint64_t instruction = position.instruction;
    if (python->minor != OLDEST)
        instruction = (instruction - first_instruction(python, header, position)) / 2;
    *site =
        (struct python_site){ field(python, header, CODE_NAME), field(python, header, CODE_FILE),
                              field(python, header, CODE_LINES),
                              (int32_t)field(python, header, CODE_FIRST_LINE),
                              (int32_t)instruction };
    return true;
}
