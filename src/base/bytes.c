#include "base/bytes.h"

#include "base/memory.h"

#include <string.h>

uint8_t *bytes_room(struct bytes *out, size_t length)
{
    vec_reserve(out, out->count + length);
    return out->items + out->count;
}

void bytes_put(struct bytes *out, const void *data, size_t length)
{
    if (length)
        memcpy(bytes_room(out, length), data, length);
    out->count += length;
}

void bytes_put_string(struct bytes *out, const char *text)
{
    bytes_put(out, text, strlen(text));
}

void bytes_put_unsigned(struct bytes *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        vec_push(out, (uint8_t)(value | 0x80));
    vec_push(out, (uint8_t)value);
}

void bytes_put_signed(struct bytes *out, int64_t value)
{
    bytes_put_unsigned(out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void bytes_put_text(struct bytes *out, const char *text, size_t length)
{
    bytes_put_unsigned(out, length);
    bytes_put(out, text, length);
}

const uint8_t *scan_bytes(struct scanner *in, size_t length)
{
    if (in->failed || length > in->left) {
        in->failed = true;
        return NULL;
    }
    const uint8_t *data = in->at;
    in->at += length;
    in->left -= length;
    return data;
}

char *scan_new_string(struct scanner *in, size_t length)
{
    const uint8_t *text = scan_bytes(in, length);
    return xstrndup(text ? (const char *)text : "", length);
}

uint64_t scan_unsigned(struct scanner *in)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t *byte = scan_bytes(in, 1);
        if (!byte)
            break;
        value |= (uint64_t)(*byte & 0x7f) << shift;
        if (*byte < 0x80)
            return value;
    }
    in->failed = true;
    return 0;
}

int64_t scan_signed(struct scanner *in)
{
    uint64_t zigzag = scan_unsigned(in);
    return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

const char *scan_text(struct scanner *in, size_t *length)
{
    *length = scan_unsigned(in);
    const uint8_t *text = scan_bytes(in, *length);
    if (text)
        return (const char *)text;
    *length = 0;
    return "";
}
