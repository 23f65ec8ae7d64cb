#include "collector/inbox.h"

#include "base/memory.h"
#include "wire/ticks.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTES_PER_DRAIN (4 << 20)
#define WORDS (MAX_CHUNKS / CHUNKS_PER_WORD)

struct open_chunk {
    uint64_t sequence;
    uint32_t chunk, bytes_read;
    uint64_t os_call;
};

struct inbox {
    int fd;
    struct channel *channel; /* The header alone; chunks are read, so they cost us no memory. */
    uint32_t chunk_count;
    uint64_t last_wanted;
    vec_of(struct open_chunk) open;
    uint64_t known[WORDS];
    bool has_pages[WORDS];
};

struct inbox *inbox_open(int fd)
{
    struct stat status;
    void *header = MAP_FAILED;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals >= 0 && seals & F_SEAL_SHRINK && fstat(fd, &status) == 0 &&
        (uint64_t)status.st_size >= chunk_offset(1))
        header = mmap(NULL, CHANNEL_HEADER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED) {
        close(fd);
        return NULL;
    }
    struct inbox *inbox = xcalloc(1, sizeof *inbox);
    inbox->fd = fd;
    inbox->last_wanted = UINT64_MAX;
    inbox->channel = header;
    inbox->chunk_count = MIN((status.st_size - CHANNEL_HEADER_BYTES) / CHUNK_BYTES, MAX_CHUNKS);
    return inbox;
}

static int by_sequence(const void *left, const void *right)
{
    const struct open_chunk *a = left, *b = right;
    return COMPARE(a->sequence, b->sequence);
}

/* A thread publishes a chunk before it takes a number for its next. So among those numbered before
 * this look began, none can be found without the same thread's earlier ones. */
static void find_new_chunks(struct inbox *inbox)
{
    struct channel *channel = inbox->channel;
    uint64_t taken = channel->chunks_taken, newest = MIN(taken, inbox->last_wanted);
    size_t known_count = inbox->open.count;
    for (uint32_t word = 0; word * CHUNKS_PER_WORD < inbox->chunk_count; word++) {
        for (uint64_t fresh = channel->in_use[word] & ~inbox->known[word]; fresh;
             fresh &= fresh - 1) {
            uint32_t chunk = word * CHUNKS_PER_WORD + __builtin_ctzll(fresh);
            uint64_t sequence = channel->chunks[chunk].sequence;
            if (!sequence || sequence > newest || chunk >= inbox->chunk_count)
                continue;
            inbox->known[word] |= fresh & -fresh;
            inbox->has_pages[word] = true;
            vec_push(&inbox->open, (struct open_chunk){ sequence, chunk, 0 });
        }
    }
    if (inbox->open.count > known_count)
        vec_sort(&inbox->open, by_sequence);
}

static void release(struct inbox *inbox, uint32_t chunk)
{
    uint64_t others = ~(UINT64_C(1) << chunk % CHUNKS_PER_WORD);
    inbox->known[chunk / CHUNKS_PER_WORD] &= others;
    inbox->channel->chunks[chunk].sequence = 0;
    inbox->channel->chunks[chunk].os_call = 0;
    inbox->channel->in_use[chunk / CHUNKS_PER_WORD] &= others;
}

/* True when the chunk is finished with. */
static bool read_chunk(struct inbox *inbox, struct open_chunk *open, deliver_function *deliver,
                       void *context)
{
    _Alignas(8) uint8_t records[CHUNK_BYTES];
    const struct chunk_state *state = &inbox->channel->chunks[open->chunk];
    uint32_t committed = state->committed, end = MIN(committed & ~CHUNK_SEALED, CHUNK_BYTES);
    uint64_t os_call = state->os_call;
    if (end > open->bytes_read || (end == open->bytes_read && os_call != open->os_call)) {
        ssize_t bytes = pread(inbox->fd, records, end - open->bytes_read,
                              chunk_offset(open->chunk) + open->bytes_read);
        deliver(context,
                &(struct delivery){ state->thread, !open->bytes_read && state->follows_loss,
                                    records, MAX(bytes, 0), os_call });
        open->os_call = os_call;
        open->bytes_read = end;
    }
    return committed & CHUNK_SEALED;
}

bool inbox_drain(struct inbox *inbox, deliver_function *deliver, void *context)
{
    inbox->channel->heartbeat = clock_now(CLOCK_MONOTONIC);
    find_new_chunks(inbox);
    size_t kept = 0, bytes = 0;
    vec_each (open, &inbox->open) {
        uint32_t read_before = open->bytes_read;
        bool is_done = bytes < BYTES_PER_DRAIN && read_chunk(inbox, open, deliver, context);
        bytes += open->bytes_read - read_before;
        if (is_done)
            release(inbox, open->chunk);
        else
            inbox->open.items[kept++] = *open;
    }
    inbox->open.count = kept;
    return bytes >= BYTES_PER_DRAIN;
}

void inbox_ignore_later_chunks(struct inbox *inbox)
{
    inbox->last_wanted = inbox->channel->chunks_taken;
}

struct control *inbox_control(const struct inbox *inbox)
{
    return &inbox->channel->control;
}

uint64_t inbox_take_dropped(struct inbox *inbox, enum drop_cause cause)
{
    return atomic_exchange(&inbox->channel->dropped[cause], 0);
}

uint64_t inbox_backlog_bytes(const struct inbox *inbox)
{
    uint64_t bytes = 0;
    vec_each (open, &inbox->open)
        if (!open->bytes_read)
            bytes += inbox->channel->chunks[open->chunk].committed & ~CHUNK_SEALED;
    return bytes;
}

void inbox_shrink(struct inbox *inbox)
{
    for (uint32_t word = RESIDENT_CHUNKS / CHUNKS_PER_WORD; word < WORDS; word++) {
        _Atomic uint64_t *in_use = &inbox->channel->in_use[word];
        /* Taking all of the word's chunks keeps threads out of them meanwhile. */
        if (!inbox->has_pages[word] ||
            !atomic_compare_exchange_strong(in_use, &(uint64_t){ 0 }, UINT64_MAX))
            continue;
        fallocate(inbox->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  chunk_offset(word * CHUNKS_PER_WORD), CHUNKS_PER_WORD * CHUNK_BYTES);
        inbox->has_pages[word] = false;
        *in_use = 0;
        return; /* One at a time, since the program stalls while its pages are unmapped. */
    }
}

void inbox_close(struct inbox *inbox)
{
    munmap(inbox->channel, CHANNEL_HEADER_BYTES);
    close(inbox->fd);
    vec_free(&inbox->open);
    free(inbox);
}
