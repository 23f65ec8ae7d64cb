/* interpreter.h: reads the threads and frames of a running CPython, 3.10 to 3.14, from its memory:
 * from inside for a launch's stack, and from outside for samples. It runs no Python code and takes
 * no lock, so from outside any answer may be torn; all are bounded. libc alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PYTHON_VERSIONS "3.10 to 3.14"
#define PYTHON_TEXT_BYTES 1024

/* What CPython exports: its state, its version from 3.11 on, and something that came in 3.10. */
#define PYTHON_RUNTIME_SYMBOL "_PyRuntime"
#define PYTHON_VERSION_SYMBOL "Py_Version"
#define PYTHON_3_10_SYMBOL "PyExc_EncodingWarning"

/* Offsets of members in its structures. */
enum python_member {
    RUNTIME_INTERPRETERS,
    INTERPRETER_NEXT,
    INTERPRETER_THREADS,
    THREAD_NEXT,
    THREAD_ID,
    THREAD_FRAME,
    FRAME_CALLER,
    FRAME_CODE,
    FRAME_INSTRUCTION,
    FRAME_OWNER,
    CODE_FILE,
    CODE_NAME,
    CODE_LINES,
    CODE_FIRST_LINE,
    CODE_INSTRUCTIONS,
    BYTES_LENGTH,
    BYTES_DATA,
    TEXT_LENGTH,
    TEXT_STATE,
    TEXT_ASCII_DATA,
    /* From 3.14, each thread of a free-threaded build runs its own copy of the code. Else 0. */
    FRAME_COPY,
    CODE_COPIES,
    PYTHON_MEMBERS
};

struct python {
    /* The caller sets these. `read` gives all the bytes or fails. */
    bool (*read)(const struct python *python, uint64_t address, void *out, size_t size);
    uint64_t runtime;

    int minor;
    bool is_free_threaded;
    uint16_t at[PYTHON_MEMBERS];
};

/* `version` is the address of PYTHON_VERSION_SYMBOL, or 0. False for a version it cannot read. */
bool python_open(struct python *python, uint64_t version, bool has_3_10_symbol);

/* Start with zeros. `state` is a PyThreadState, and `id` the kernel's. */
struct python_thread {
    uint64_t interpreter, state, id;
};

bool python_next_thread(const struct python *python, struct python_thread *thread);

/* A place in the code. The first three are addresses, which other code may get once this is freed.
 */
struct python_site {
    uint64_t name, file, lines;
    int32_t first_line, instruction;
};

/* A thread's innermost frame; 0 with none. */
uint64_t python_top_frame(const struct python *python, uint64_t state);

/* All that is read of a frame, which changes as its thread runs. Code does not. */
struct python_position {
    uint64_t code, instruction;
    uint32_t copy;
};

/* Gives the frame's position, and moves on to its caller. False at the end, which leaves `frame` 0,
 * and for a frame that cannot be read. */
bool python_next_position(const struct python *python, uint64_t *frame,
                          struct python_position *position);
/* False if the code cannot be read. */
bool python_site_at(const struct python *python, struct python_position position,
                    struct python_site *site);

struct python_place {
    char function[PYTHON_TEXT_BYTES], file[PYTHON_TEXT_BYTES]; /* UTF-8, cut if need be. */
    int32_t line;
};

/* False if the site was torn. */
bool python_describe(const struct python *python, const struct python_site *site,
                     struct python_place *place);

/* Tells apart sites that had the same addresses in turn, at a fraction of describing's cost. */
uint64_t python_digest(const struct python *python, const struct python_site *site);

static inline uint64_t python_word(const struct python *python, uint64_t address)
{
    uint64_t word;
    return python->read(python, address, &word, sizeof word) ? word : 0;
}
