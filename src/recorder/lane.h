/* lane.h: one thread's path for records. Never blocks, and keeps errno. */
#pragma once

#include "recorder/guest.h"
#include "wire/records.h"

#define COUNTED_DOMAINS 32
#define PREFETCH_BYTES 512

struct lane {
    uint8_t *chunk;
    struct chunk_state *state;
    uint32_t used, capacity, thread;
    bool busy; /* A signal handler must not write in the middle of a record. */
    bool has_lost, has_begun, is_ending;

    /* The thread's other state, here so that an event looks up one thread-local only. */
    uint32_t runtime_correlation, call_depth;
    uint32_t open_driver_call, marks_at_entry;
    bool is_flusher;
    uint32_t ends_in_a_row[2]; /* By api_kind. */
    int32_t *trigger_depth;    /* In range_depth, while the thread is in a pushed trigger. */
    int32_t depth_outside_trigger;
    uint32_t trigger_arming;
    int32_t range_depth[COUNTED_DOMAINS];
};

extern _Thread_local struct lane thread_lane;

/* The empty asm stops the compiler from looking the address up again at each use. */
static inline struct lane *lane_of_thread(void)
{
    struct lane *lane = &thread_lane;
    __asm__("" : "+r"(lane));
    return lane;
}

/* Domains past the first few share a count. */
static inline int32_t *lane_range_depth(struct lane *lane, uint32_t domain)
{
    return &lane->range_depth[domain < COUNTED_DOMAINS ? domain : COUNTED_DOMAINS - 1];
}

/* Does now what the first record would, which a signal handler must not. */
void lanes_prepare(void);
/* Moves on to a new chunk, or counts one loss. */
bool lane_make_room(struct lane *lane) __attribute__((cold));

/* Where the next record goes, if `bytes` fit without more ado; the lane is then busy. */
static inline void *lane_try_open(struct lane *lane, size_t bytes)
{
    if (__builtin_expect(lane->busy, 0))
        return NULL;
    lane->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(lane->used + bytes > lane->capacity, 0)) {
        lane->busy = false;
        return NULL;
    }
    uint8_t *next = lane->chunk + lane->used;
    /* The collector read these lines last, so they are in another core's cache. */
    prefetch_for_writing(next + PREFETCH_BYTES);
    return next;
}

static inline void *lane_label(struct lane *lane, void *record, enum record_kind kind, size_t bytes,
                               uint32_t detail)
{
    bytes = (bytes + 7) & ~(size_t)7;
    *(struct record_header *)record = (struct record_header){ kind, bytes, detail };
    lane->used += bytes;
    return record;
}

/* A record with its header filled in. With no room, counts one loss and returns NULL. */
static inline void *lane_reserve(struct lane *lane, enum record_kind kind, size_t bytes,
                                 uint32_t detail)
{
    void *record = lane_try_open(lane, bytes);
    while (!record && lane_make_room(lane))
        record = lane_try_open(lane, bytes);
    return record ? lane_label(lane, record, kind, bytes, detail) : NULL;
}

/* Shows the reserved record to the collector. */
static inline void lane_commit_at(struct lane *lane, struct timed_record *record, int64_t ticks)
{
    record->ticks = ticks;
    atomic_store_explicit(&lane->state->committed, lane->used, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    lane->busy = false;
}

static inline void lane_commit(struct lane *lane, struct timed_record *record)
{
    lane_commit_at(lane, record, guest_ticks());
}
