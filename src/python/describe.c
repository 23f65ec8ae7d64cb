/* A site's function, file and line, from CPython's strings and tables of lines. */
#include "python/interpreter.h"

#include <string.h>

#define LONGEST_LINE_TABLE (4 << 20)
/* Tables run to kilobytes, and other code all but always differs in their length or this early. */
#define DIGESTED_TABLE_BYTES 64
#define COMPACT 8
#define ASCII 16

static char *put_utf8(char *out, uint32_t letter)
{
    int more = (letter > 0x7f) + (letter > 0x7ff) + (letter > 0xffff);
    *out++ = (char)(more ? 0xff80 >> more | letter >> 6 * more : letter);
    while (more--)
        *out++ = (char)(0x80 | (letter >> 6 * more & 0x3f));
    return out;
}

struct letters {
    size_t width, size;
    uint8_t bytes[PYTHON_TEXT_BYTES];
};

static bool read_letters(const struct python *python, uint64_t object, struct letters *letters)
{
    /* After the bits that say whether it is interned: a letter's width, COMPACT and ASCII. */
    uint64_t state = python_word(python, object + python->at[TEXT_STATE]) >>
                     (python->is_free_threaded && python->minor >= 14 ? 8 : 2);
    uint64_t width = state & 7, length = python_word(python, object + python->at[TEXT_LENGTH]);
    if (!(state & COMPACT) || (width != 1 && width != 2 && width != 4) || length > UINT16_MAX)
        return false;
    uint64_t data = object + python->at[TEXT_ASCII_DATA] +
                    (state & ASCII        ? 0
                     : python->minor < 12 ? 24
                                          : 16);
    letters->width = width;
    letters->size = length * width < PYTHON_TEXT_BYTES ? length * width : PYTHON_TEXT_BYTES;
    return python->read(python, data, letters->bytes, letters->size);
}

static bool read_text(const struct python *python, uint64_t object, char text[PYTHON_TEXT_BYTES])
{
    struct letters letters;
    if (!read_letters(python, object, &letters))
        return false;
    char *out = text;
    for (size_t i = 0; i < letters.size && out + 5 < text + PYTHON_TEXT_BYTES; i += letters.width) {
        uint32_t letter = 0;
        for (size_t byte = 0; byte < letters.width; byte++)
            letter |= (uint32_t)letters.bytes[i + byte] << 8 * byte;
        out = put_utf8(out, letter);
    }
    *out = '\0';
    return true;
}

struct line_table {
    const struct python *python;
    uint64_t data, length, at;
    uint8_t window[256];
};

static uint8_t next_byte(struct line_table *table)
{
    uint64_t left = table->length - table->at, size = sizeof table->window;
    if (left && table->at % size == 0 &&
        !table->python->read(table->python, table->data + table->at, table->window,
                             left < size ? left : size))
        table->at = table->length;
    return table->at < table->length ? table->window[table->at++ % size] : 0;
}

/* Pairs: bytes of code, and a change of line, of which -128 means none. */
static int64_t lines_before_3_11(struct line_table *table, int64_t instruction)
{
    int64_t lines = 0;
    for (int64_t reached = 0; reached <= 2 * instruction && table->at < table->length;) {
        reached += next_byte(table);
        int change = next_byte(table);
        lines += change < 128 ? change : change > 128 ? change - 256 : 0;
    }
    return lines;
}

/* Six bits a byte, lowest first, with the sign in the lowest bit of all. */
static int64_t next_signed(struct line_table *table)
{
    int64_t value = 0;
    for (int shift = 0, byte = 0x40; byte & 0x40 && shift < 36; shift += 6) {
        byte = next_byte(table);
        value |= (int64_t)(byte & 0x3f) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has its top bit set; it holds a form and a count of instructions.
 * Forms 10 to 12 move on 0 to 2 lines, and 13 and 14 by a number that follows. */
static int64_t lines_from_3_11(struct line_table *table, int64_t instruction)
{
    int64_t lines = 0;
    for (int64_t reached = 0; reached <= instruction && table->at < table->length;) {
        uint8_t first = next_byte(table), form = first >> 3 & 15;
        if (!(first & 0x80))
            continue;
        reached += (first & 7) + 1;
        if (form >= 10 && form <= 12)
            lines += form - 10;
        else if (form == 13 || form == 14)
            lines += next_signed(table);
    }
    return lines;
}

bool python_describe(const struct python *python, const struct python_site *site,
                     struct python_place *place)
{
    if (!read_text(python, site->name, place->function) ||
        !read_text(python, site->file, place->file))
        return false;
    struct line_table table = { python, site->lines + python->at[BYTES_DATA],
                                python_word(python, site->lines + python->at[BYTES_LENGTH]) };
    if (table.length > LONGEST_LINE_TABLE)
        return false;
    int64_t lines = python->minor < 11 ? lines_before_3_11(&table, site->instruction)
                                       : lines_from_3_11(&table, site->instruction);
    place->line = (int32_t)(site->first_line + lines);
    return true;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0xff51afd7ed558ccd);
    return hash ^ hash >> 32;
}

static uint64_t digest_bytes(const uint8_t *bytes, size_t size)
{
    uint64_t hash = size, word = 0;
    for (size_t at = 0; at + sizeof word < size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = mix(hash, word);
    }
    if (size >= sizeof word)
        memcpy(&word, bytes + size - sizeof word, sizeof word);
    else
        for (size_t at = 0; at < size; at++)
            word = word << 8 | bytes[at];
    return mix(hash, word);
}

static uint64_t digest_text(const struct python *python, uint64_t object)
{
    struct letters letters;
    return read_letters(python, object, &letters) ? digest_bytes(letters.bytes, letters.size) : 0;
}

uint64_t python_digest(const struct python *python, const struct python_site *site)
{
    uint8_t table[DIGESTED_TABLE_BYTES];
    uint64_t length = python_word(python, site->lines + python->at[BYTES_LENGTH]);
    size_t size = length < sizeof table ? length : sizeof table;
    if (!python->read(python, site->lines + python->at[BYTES_DATA], table, size))
        size = 0;
    uint64_t hash = mix(mix(site->lines, digest_bytes(table, size)), length);
    hash = mix(mix(hash, digest_text(python, site->name)), digest_text(python, site->file));
    return mix(hash, (uint64_t)site->first_line << 32 | (uint32_t)site->instruction);
}
