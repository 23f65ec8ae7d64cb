#include "collector/capture/capture.h"

#include "base/text.h"

#include <unistd.h>

#define MAX_REMEMBERED_STRINGS 262144

struct capture *capture_new(struct recording_file file, const struct source *source,
                            const struct standing *standing, struct strings *strings, int64_t from)
{
    struct capture *capture = xcalloc(1, sizeof *capture);
    *capture = (struct capture){ .file = file,
                                 .source = *source,
                                 .standing = standing,
                                 .strings = strings,
                                 .string_ids = MAP_OF(1, int64_t),
                                 .from = from,
                                 .to = NOT_YET,
                                 .launches = MAP_OF(1, struct launches),
                                 .exceptions = MAP_OF(2, bool) };
    capture->source.epoch += from;
    capture->writer = writer_new(file.fd, &capture->source);
    standing_write(standing, capture->writer, from);
    return capture;
}

int64_t capture_floor(const struct capture *capture)
{
    return capture->ring.kept.count ? capture->ring.kept.items[0].from : capture->from;
}

static int64_t own_string(struct capture *capture, int64_t id)
{
    if (capture->string_ids.count == MAX_REMEMBERED_STRINGS)
        map_free(&capture->string_ids);
    struct pooled text = strings_use(capture->strings, id);
    int64_t *own = map_get(&capture->string_ids, &id, NULL);
    return *own ? *own : (*own = writer_text(capture->writer, text.text, text.length));
}

void capture_write(struct capture *capture, enum table_id table, const struct event *row,
                   bool is_open)
{
    const struct table_schema *schema = &schema_tables[table];
    int64_t values[MAX_COLUMNS];
    memcpy(values, row, schema->column_count * sizeof *values);
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i].type == TYPE_STRING && values[i])
            values[i] = own_string(capture, values[i]);
    standing_move(table, (struct event *)values, capture->from);
    (is_open ? writer_add_open : writer_add)(capture->writer, table, (const struct event *)values);
}

/* The newest segment has all the facts and all that is running, so older ones need neither. */
static bool outlasts_turn(const struct block_header *header, const void *ring)
{
    return ring_keeps(ring, header->segment) && header->kind != BLOCK_OPEN_ROWS &&
           !(header->kind == BLOCK_ROWS && standing_holds(header->table));
}

static void note_dropped(const struct capture *capture)
{
    char *text = xasprintf("this is a flight recording: what ended before %s has been dropped, and "
                           "what was running then is cut short at its beginning",
                           text_duration(capture_floor(capture) - capture->from).text);
    writer_note(capture->writer, 0, SEVERITY_INFO, text);
    free(text);
}

static int64_t segment_bytes(const struct capture *capture)
{
    return writer_bytes(capture->writer) - capture->bytes_before_segment;
}

bool capture_is_due_to_turn(const struct capture *capture, int64_t now)
{
    return capture->ring.kept.count && capture->to == NOT_YET && !capture->file.draft_path &&
           ring_is_due(&capture->ring, now, segment_bytes(capture));
}

int capture_turn(struct capture *capture, int64_t now, struct error *err)
{
    struct recording_file next;
    if (report_file_draft(&next, capture->file.path, err) < 0)
        return -1;
    struct ring ring = ring_turned(&capture->ring, now, segment_bytes(capture));
    struct writer *writer =
        writer_continue(capture->writer, next.fd, &capture->source, outlasts_turn, &ring, err);
    if (!writer) {
        ring_free(&ring);
        report_file_discard(&next);
        free(next.path);
        return -1;
    }
    close(capture->file.fd);
    free(capture->file.path);
    writer_free(capture->writer);
    ring_free(&capture->ring);
    map_free(&capture->string_ids);
    capture->file = next;
    capture->writer = writer;
    capture->ring = ring;
    standing_write(capture->standing, writer, capture->from);
    if (ring.has_dropped)
        note_dropped(capture);
    return 0;
}

int capture_checkpoint(struct capture *capture, struct error *err)
{
    int status = writer_checkpoint(capture->writer, err);
    if (capture->file.draft_path) {
        capture->bytes_before_segment = writer_bytes(capture->writer);
        report_file_keep(&capture->file);
    }
    return status;
}

int capture_copy(const struct capture *capture, int fd, const char *reason, struct error *err)
{
    struct source source = capture->source;
    source.unfinished = NULL;
    struct writer *copy = writer_continue(capture->writer, fd, &source, NULL, NULL, err);
    if (!copy)
        return -1;
    writer_note(copy, 0, SEVERITY_INFO, reason);
    int status = writer_finish(copy, &source, err);
    writer_free(copy);
    return status;
}

int capture_finish(struct capture *capture, const char *unfinished, struct error *err)
{
    if (capture->has_cut_a_range && !capture->ring.has_dropped)
        writer_note(capture->writer, 0, SEVERITY_INFO,
                    "ranges that were running when the capture began count from then");
    if (capture->has_early_work)
        writer_note(capture->writer, 0, SEVERITY_INFO,
                    "some GPU operations seem to start before the capture that launched "
                    "them, since CUPTI's clock was early; they are kept, with times below 0");
    capture->source.unfinished = unfinished;
    report_file_keep(&capture->file);
    return writer_finish(capture->writer, &capture->source, err);
}

void capture_free(struct capture *capture)
{
    close(capture->file.fd);
    free(capture->file.path);
    free(capture->file.draft_path);
    writer_free(capture->writer);
    map_free(&capture->string_ids);
    map_free(&capture->launches);
    map_free(&capture->exceptions);
    ring_free(&capture->ring);
    free(capture);
}
