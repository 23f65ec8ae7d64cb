/* bytes.h: building and taking apart runs of bytes, with variable-length integers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Grows as needed; all zeros is empty. Free it with vec_free. */
struct bytes {
    uint8_t *items;
    size_t count, capacity;
};

/* Room for `length` more bytes, which the caller fills and adds to `count`. */
uint8_t *bytes_room(struct bytes *out, size_t length);
void bytes_put(struct bytes *out, const void *data, size_t length);
/* Without its terminator. */
void bytes_put_string(struct bytes *out, const char *text);
/* LEB128, and LEB128 of the zigzag form. */
void bytes_put_unsigned(struct bytes *out, uint64_t value);
void bytes_put_signed(struct bytes *out, int64_t value);
/* A length, then the bytes. */
void bytes_put_text(struct bytes *out, const char *text, size_t length);

/* Reads untrusted bytes. Past the end it gives zeros or NULL, and `failed` stays set. */
struct scanner {
    const uint8_t *at;
    size_t left;
    bool failed;
};

const uint8_t *scan_bytes(struct scanner *in, size_t length);
/* The next `length` bytes as a new string; an empty one if there are too few. */
char *scan_new_string(struct scanner *in, size_t length);
uint64_t scan_unsigned(struct scanner *in);
int64_t scan_signed(struct scanner *in);
/* Not terminated. Empty on failure. */
const char *scan_text(struct scanner *in, size_t *length);
