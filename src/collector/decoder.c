#include "collector/decoder.h"

#include "base/bytes.h"
#include "collector/cpu/sent_stacks.h"
#include "collector/gpu_audit.h"
#include "collector/metrics/turn_builder.h"
#include "collector/running.h"
#include "schema/kernel_name.h"
#include "wire/os_calls.h"

#include <string.h>

#define MAX_REMEMBERED 262144

struct kernel_names {
    int64_t demangled, shortened;
};

struct decoder {
    struct writer *writer;
    const struct clock *clock;
    struct process_row identity;
    struct running running;
    struct gpu_audit audit;
    struct map kernel_names; /* By the mangled name's id. */
    struct map event_ids;    /* By the handle. */
    struct turn_builder *turns;
    struct sent_stacks stacks;
    int64_t last_event_id, garbled;
    bool has_news, has_identified_itself;

    /* Whose records are being read. */
    int64_t thread_id;
    struct running_thread *thread;
    struct os_call_row left_os_call; /* The one that it was in before these records. */
};

#define KERNEL_LAUNCH "LaunchKernel"

struct decoder *decoder_new(struct writer *writer, const struct clock *clock,
                            const struct process_row *identity)
{
    struct decoder *decoder = xcalloc(1, sizeof *decoder);
    *decoder = (struct decoder){ writer,
                                 clock,
                                 *identity,
                                 running_new(writer),
                                 { writer, identity->process },
                                 MAP_OF(1, struct kernel_names),
                                 MAP_OF(1, int64_t) };
    decoder_use_stacks(decoder, NULL);
    writer_add(writer, TABLE_PROCESSES, &identity->event);
    return decoder;
}

void decoder_use_stacks(struct decoder *decoder, struct stack_book *book)
{
    decoder->stacks =
        sent_stacks_new(book, decoder->identity.process, (pid_t)decoder->identity.pid);
}

/* Of the rows that describe a process, the last to start and then to end is the one that holds. */
static void replace_identity(struct decoder *decoder, struct process_row *row)
{
    row->start = decoder->identity.start;
    row->end = MAX(row->end, decoder->identity.end + 1);
    decoder->identity = *row;
}

void decoder_describe(struct decoder *decoder, const struct process_row *seen)
{
    /* The program itself already has the name and command that the user gave. */
    if (decoder->has_identified_itself || decoder->identity.process == 0)
        return;
    struct process_row row = decoder->identity;
    row.name = seen->name;
    row.command = seen->command;
    row.parent_pid = seen->parent_pid;
    replace_identity(decoder, &row);
    writer_add(decoder->writer, TABLE_PROCESSES, &row.event);
}

static int64_t take_string(struct decoder *decoder, struct scanner *rest, uint64_t length)
{
    const uint8_t *text = scan_bytes(rest, length);
    return text ? writer_text(decoder->writer, (const char *)text, length) : 0;
}

static struct event event_here(const struct decoder *decoder)
{
    int64_t now = decoder->thread->latest;
    return (struct event){
        .start = now, .end = now, .process = decoder->identity.process, .lane = decoder->thread_id
    };
}

static void read_push(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    const struct timed_record *record = fixed;
    struct range_row row = { .event = event_here(decoder) };
    row.name = take_string(decoder, rest, record->header.detail);
    running_push(&decoder->running, decoder->thread, &row, 0);
}

static void read_pop(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    (void)rest;
    const struct timed_record *record = fixed;
    running_pop(&decoder->running, decoder->thread, record->header.detail);
}

static void read_annotation(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    const struct annotation_record *record = fixed;
    struct range_row row = { .event = event_here(decoder),
                             .style = record->style,
                             .category = record->category,
                             .color = record->color,
                             .payload_kind = record->payload_kind,
                             .payload = record->payload,
                             .range_id = record->range_id };
    row.name = take_string(decoder, rest, record->timed.header.detail);
    row.domain = take_string(decoder, rest, record->domain_length);
    if (record->arguments_length)
        row.arguments = take_string(decoder, rest, record->arguments_length);
    if (record->style == RANGE_PUSH_POP)
        running_push(&decoder->running, decoder->thread, &row, record->domain);
    else if (record->style == RANGE_START_END)
        running_start(&decoder->running, &row);
    else
        writer_add(decoder->writer, TABLE_RANGES, &row.event);
}

static void read_arguments(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    const struct arguments_record *record = fixed;
    struct range_row *row = map_find(&decoder->running.started, KEY((int64_t)record->range_id));
    for (size_t i = decoder->thread->ranges.count; !record->range_id && !row && i-- > 0;)
        if (decoder->thread->ranges.items[i].domain == record->domain)
            row = &decoder->thread->ranges.items[i].row;
    if (row)
        row->arguments = take_string(decoder, rest, record->timed.header.detail);
}

static void read_range_end(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    (void)rest;
    const struct id_record *record = fixed;
    running_end(&decoder->running, record->id, decoder->thread_id, decoder->thread->latest);
}

static void read_call_begin(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    const struct id_record *record = fixed;
    struct call_row row = { .event = event_here(decoder), .api = record->id >> 32 };
    row.correlation = (uint32_t)record->id;
    if (memmem(rest->at, MIN(rest->left, record->timed.header.detail), KERNEL_LAUNCH,
               strlen(KERNEL_LAUNCH)))
        decoder->thread->launch = row.correlation;
    row.name = take_string(decoder, rest, record->timed.header.detail);
    row.stack = sent_stacks_take(&decoder->stacks, decoder->thread_id);
    running_enter(&decoder->running, decoder->thread, &row);
}

static void read_call_end(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    (void)rest;
    const struct id_record *record = fixed;
    int64_t stack = sent_stacks_take(&decoder->stacks, decoder->thread_id);
    if (stack && decoder->thread->calls.count)
        vec_last(&decoder->thread->calls)->stack = stack;
    const struct call_row *call = running_leave(&decoder->running, decoder->thread,
                                                (uint32_t)record->id, record->timed.header.detail);
    if (call && !call->result && call->correlation == decoder->thread->launch)
        gpu_audit_launch(&decoder->audit, call);
}

static int64_t event_id_of(struct decoder *decoder, uint64_t handle)
{
    if (decoder->event_ids.count == MAX_REMEMBERED)
        map_free(&decoder->event_ids);
    int64_t *id = map_get(&decoder->event_ids, KEY((int64_t)handle), NULL);
    return *id ? *id : (*id = ++decoder->last_event_id);
}

static void read_sync(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    (void)rest;
    const struct sync_record *record = fixed;
    decoder->thread->sync = (struct sync_row){
        .process = decoder->identity.process,
        .device = record->device,
        .lane = record->stream,
        .context = record->context,
        .kind = record->timed.header.detail,
        .cuda_event = record->event_handle ? event_id_of(decoder, record->event_handle) : 0,
    };
}

/* `texts` is at the mangled name, the only text that a kernel's record has. */
static void name_kernel(struct decoder *decoder, struct kernel_row *kernel, struct scanner texts,
                        size_t length)
{
    if (decoder->kernel_names.count == MAX_REMEMBERED)
        map_free(&decoder->kernel_names);
    bool added;
    struct kernel_names *names = map_get(&decoder->kernel_names, &kernel->mangled_name, &added);
    if (added) {
        char *mangled = scan_new_string(&texts, length), *demangled = kernel_name_demangle(mangled);
        char *shortened = kernel_name_shorten(demangled);
        names->demangled = writer_string(decoder->writer, demangled);
        names->shortened = writer_string(decoder->writer, shortened);
        free(mangled);
        free(demangled);
        free(shortened);
    }
    kernel->name = names->demangled;
    kernel->short_name = names->shortened;
}

static struct os_call_row os_call_from(struct decoder *decoder, uint64_t call, int64_t ticks)
{
    const char *name = os_call_name(call);
    return (struct os_call_row){ .start = name ? clock_from_ticks(decoder->clock, ticks) : 0,
                                 .process = decoder->identity.process,
                                 .lane = decoder->thread_id,
                                 .name = name ? writer_string(decoder->writer, name) : 0 };
}

static void read_os_call(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    const struct os_call_record *record = fixed;
    struct os_call_row row =
        os_call_from(decoder, record->timed.header.detail, record->start_ticks);
    /* The clock forgets old ticks, so a long call keeps the start that it was first seen with. */
    const struct os_call_row *seen = &decoder->left_os_call;
    row.end = decoder->thread->latest;
    if (row.end - row.start > SECOND && seen->name == row.name &&
        llabs(seen->start - row.start) < (row.end - row.start) / 100)
        row.start = seen->start;
    row.start = MIN(row.start, row.end);
    row.result = record->result;
    rest->failed = !row.name;
    if (row.name)
        writer_add(decoder->writer, TABLE_OS_CALLS, &row.event);
}

static void place_in_time(struct decoder *decoder, struct event *row, enum table_id table,
                          uint64_t clock)
{
    if (clock == ROW_CUPTI_TIMES) {
        uint64_t duration = (uint64_t)row->end - (uint64_t)row->start;
        row->start = row->start ? clock_from_wall(decoder->clock, row->start) : 0;
        row->end = (int64_t)((uint64_t)row->start + duration);
    } else if (clock == ROW_MPI_ENDS) {
        const struct mpi_call_row *begun = &decoder->thread->mpi_call;
        row->end = decoder->thread->latest;
        row->start = begun->name == row->name
                         ? begun->start
                         : MIN(clock_from_ticks(decoder->clock, row->start), row->end);
        row->lane = decoder->thread_id;
        decoder->thread->mpi_call.name = 0;
    } else if (clock == ROW_NOW || clock == ROW_MPI_BEGINS) {
        row->start = row->end = decoder->thread->latest;
        if (schema_tables[table].grouping == BY_LANE)
            row->lane = decoder->thread_id;
    }
}

static void read_row(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    const struct row_record *record = fixed;
    enum table_id table = record->timed.header.detail;
    const struct table_schema *schema = &schema_tables[table < TABLE_COUNT ? table : 0];
    const uint8_t *stored = scan_bytes(rest, schema->column_count * sizeof(int64_t));
    if (!stored || table >= TABLE_COUNT) {
        rest->failed = true;
        return;
    }
    union {
        int64_t values[MAX_COLUMNS];
        struct event event;
        struct kernel_row kernel;
        struct process_row process;
        struct mpi_call_row mpi_call;
        struct page_fault_row fault;
    } row;
    memcpy(&row, stored, schema->column_count * sizeof(int64_t));
    struct scanner texts = *rest;
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i].type == TYPE_STRING)
            row.values[i] = take_string(decoder, rest, row.values[i]);
    row.event.process = decoder->identity.process;
    row.event.layer = 0;
    place_in_time(decoder, &row.event, table, record->clock);

    if (table == TABLE_KERNELS)
        name_kernel(decoder, &row.kernel, texts, texts.left - rest->left);
    if (table == TABLE_GRAPH_NODES)
        decoder->thread->launch = 0; /* It was captured, and so does not run now. */
    if (table == TABLE_PROCESSES) {
        replace_identity(decoder, &row.process);
        decoder->has_identified_itself = true;
    }
    if (table == TABLE_PAGE_FAULTS &&
        sent_stacks_name_fault(&decoder->stacks, decoder->thread_id, &row.fault))
        return;
    if (table == TABLE_MPI_CALLS && record->clock == ROW_MPI_BEGINS)
        decoder->thread->mpi_call = row.mpi_call;
    else if (!turn_builder_take(&decoder->turns, table, &row.event))
        writer_add(decoder->writer, table, &row.event);
}

static void read_gpu_state(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    const struct gpu_state_record *record = fixed;
    char *name = scan_new_string(rest, record->timed.header.detail);
    decoder->has_news |= record->waiting != decoder->audit.state.waiting;
    gpu_audit_state(&decoder->audit, record, name, decoder->thread->latest);
    free(name);
}

static void read_site(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    sent_stacks_read_site(&decoder->stacks, decoder->thread_id, fixed, rest);
}

static void read_stack(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    const struct timed_record *record = fixed;
    sent_stacks_read_stack(&decoder->stacks, decoder->thread_id, record->header.detail, rest);
}

static void read_thread_end(struct decoder *decoder, const void *fixed, struct scanner *rest)
{
    (void)fixed, (void)rest;
    running_abandon_thread(&decoder->running, decoder->thread_id, decoder->thread->latest);
    sent_stacks_end_thread(&decoder->stacks, decoder->thread_id);
    decoder->thread = NULL;
}

static const struct record_reader {
    size_t fixed_bytes;
    void (*read)(struct decoder *decoder, const void *fixed, struct scanner *rest);
} readers[] = {
    [RECORD_PUSH] = { sizeof(struct timed_record), read_push },
    [RECORD_POP] = { sizeof(struct timed_record), read_pop },
    [RECORD_ANNOTATION] = { sizeof(struct annotation_record), read_annotation },
    [RECORD_RANGE_END] = { sizeof(struct id_record), read_range_end },
    [RECORD_CALL_BEGIN] = { sizeof(struct id_record), read_call_begin },
    [RECORD_CALL_END] = { sizeof(struct id_record), read_call_end },
    [RECORD_SYNC] = { sizeof(struct sync_record), read_sync },
    [RECORD_ROW] = { sizeof(struct row_record), read_row },
    [RECORD_GPU_STATE] = { sizeof(struct gpu_state_record), read_gpu_state },
    [RECORD_THREAD_END] = { sizeof(struct timed_record), read_thread_end },
    [RECORD_OS_CALL] = { sizeof(struct os_call_record), read_os_call },
    [RECORD_ARGUMENTS] = { sizeof(struct arguments_record), read_arguments },
    [RECORD_SITE] = { sizeof(struct site_record), read_site },
    [RECORD_STACK] = { sizeof(struct timed_record), read_stack },
};

/* The record's size, or 0 if it is garbled. */
static size_t read_record(struct decoder *decoder, const uint8_t *bytes, size_t available)
{
    const struct timed_record *record = (const struct timed_record *)bytes;
    if (available < sizeof *record || !record->header.kind ||
        record->header.kind >= COUNT_OF(readers))
        return 0;
    const struct record_reader *reader = &readers[record->header.kind];
    size_t size = record->header.bytes;
    if (size < reader->fixed_bytes || size > available || size % 8)
        return 0;

    if (!decoder->thread)
        decoder->thread = running_thread(&decoder->running, decoder->thread_id);
    /* The conversion is refined between rounds, which must not reorder a thread's events. */
    int64_t time = clock_from_ticks(decoder->clock, record->ticks);
    decoder->thread->latest = MAX(time, decoder->thread->latest + 1);
    struct scanner rest = { bytes + reader->fixed_bytes, size - reader->fixed_bytes, false };
    decoder->has_news |= record->header.kind != RECORD_GPU_STATE;
    reader->read(decoder, record, &rest);
    return rest.failed ? 0 : size;
}

void decoder_take(void *context, const struct delivery *delivery)
{
    struct decoder *decoder = context;
    decoder->thread_id = delivery->thread;
    decoder->thread = NULL;
    /* Any of the dropped records may have ended one of its events. */
    if (delivery->follows_loss)
        running_abandon_thread(&decoder->running, delivery->thread,
                               running_thread(&decoder->running, delivery->thread)->latest);
    decoder->thread = running_thread(&decoder->running, delivery->thread);
    decoder->left_os_call = decoder->thread->os_call;
    decoder->thread->os_call =
        os_call_from(decoder, delivery->os_call, delivery->os_call & ~OS_CALL_BITS);
    decoder->has_news |= !delivery->bytes;
    for (size_t at = 0, size = 1; at < delivery->bytes && size; at += size) {
        size = read_record(decoder, delivery->records + at, delivery->bytes - at);
        decoder->garbled += !size;
    }
}

bool decoder_take_news(struct decoder *decoder)
{
    bool has_news = decoder->has_news;
    decoder->has_news = false;
    return has_news;
}

void decoder_snapshot(const struct decoder *decoder, int64_t now)
{
    running_snapshot(&decoder->running, now);
    gpu_audit_snapshot(&decoder->audit);
    turn_builder_snapshot(decoder->turns, decoder->writer, decoder->identity.pid, now);
}

bool decoder_finish(struct decoder *decoder, int64_t now)
{
    running_finish(&decoder->running, now);
    turn_builder_finish(decoder->turns, decoder->writer, decoder->identity.pid, now);
    bool was_cut_off = gpu_audit_finish(&decoder->audit, decoder->identity.pid);
    writer_loss(decoder->writer, decoder->identity.process, decoder->garbled,
                "runs of records were garbled; the program may be writing outside its own memory");
    decoder->identity.end = MAX(now, decoder->identity.end + 1);
    writer_add(decoder->writer, TABLE_PROCESSES, &decoder->identity.event);
    map_free(&decoder->kernel_names);
    map_free(&decoder->event_ids);
    sent_stacks_free(&decoder->stacks);
    free(decoder);
    return was_cut_off;
}
