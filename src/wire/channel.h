/* channel.h: the memfd through which one process's records reach the collector: this header, then
 * chunks. A thread takes the lowest free chunk, fills it and seals it; the collector reads it as it
 * fills, then frees it. So memory follows the backlog, and committed records outlive the process.
 */
#pragma once

#include "wire/control.h"

#include <stdatomic.h>
#include <stdint.h>

#define CHUNK_BYTES (64 << 10)
#define MAX_CHUNKS 8192
#define CHUNKS_PER_WORD 64
/* These stay in memory, and are all that a process uses once its collector has gone quiet. */
#define RESIDENT_CHUNKS 256
#define CHUNK_SEALED 0x80000000u

enum drop_cause {
    DROP_NO_ROOM,
    DROP_IN_SIGNAL_HANDLER,
    DROP_TOO_MANY_THREADS,
    DROP_CAUSES
};

struct chunk_state {
    /* Orders the chunks of a channel. Stored last when a chunk is taken; 0 until then. */
    _Alignas(64) _Atomic uint64_t sequence;
    _Atomic uint32_t committed; /* Bytes of whole records, with CHUNK_SEALED. */
    uint32_t thread;
    uint32_t follows_loss;    /* The thread dropped records just before this chunk. */
    _Atomic uint64_t os_call; /* The one that the thread is in, or 0: see os_calls.h. */
};

struct channel {
    _Atomic uint64_t chunks_taken; /* The last sequence given out. */
    _Atomic uint64_t dropped[DROP_CAUSES];
    _Atomic int64_t heartbeat; /* CLOCK_MONOTONIC when the collector last looked. */
    struct control control;
    _Alignas(64) _Atomic uint64_t in_use[MAX_CHUNKS / CHUNKS_PER_WORD];
    struct chunk_state chunks[MAX_CHUNKS];
};

#define CHANNEL_HEADER_BYTES ((sizeof(struct channel) / CHUNK_BYTES + 1) * CHUNK_BYTES)

static inline uint64_t chunk_offset(uint64_t chunk)
{
    return CHANNEL_HEADER_BYTES + chunk * CHUNK_BYTES;
}
