#include "recorder/lane.h"

#include "recorder/emit.h"
#include "recorder/identity.h"
#include "recorder/nvtx_observer.h"
#include "recorder/seats.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* A build for an old system may run on a new kernel. */
#endif
#define QUIET_COLLECTOR (10 * SECOND)

_Thread_local struct lane thread_lane;

static pthread_key_t ending_key;
static _Atomic uint32_t lanes_begun; /* Each holds a chunk. */
static _Atomic uint64_t touched[MAX_CHUNKS / CHUNKS_PER_WORD];

static void seal(struct lane *lane)
{
    if (lane->state)
        atomic_store_explicit(&lane->state->committed, lane->used | CHUNK_SEALED,
                              memory_order_release);
    lane->state = NULL;
    lane->used = lane->capacity = 0;
}

static void end_thread(void *pointer)
{
    struct lane *lane = pointer;
    struct timed_record *record =
        lane->has_begun ? lane_reserve(lane, RECORD_THREAD_END, sizeof *record, 0) : NULL;
    if (record)
        lane_commit(lane, record);
    seat_leave();
    seal(lane);
    lanes_begun -= lane->has_begun;
    lane->has_begun = false;
    lane->is_ending = true;
}

static void leave_parents_chunk(void)
{
    struct lane *lane = &thread_lane;
    lane->state = NULL;
    lane->used = lane->capacity = 0;
    lane->has_begun = lane->has_lost = false;
    lanes_begun = 0;
    seats_clear();
}

static void watch_for_endings(void)
{
    pthread_key_create(&ending_key, end_thread);
    pthread_atfork(NULL, NULL, leave_parents_chunk);
}

void lanes_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_endings);
}

static bool collector_is_quiet(const struct channel *channel)
{
    return clock_now(CLOCK_MONOTONIC) - channel->heartbeat > QUIET_COLLECTOR;
}

static int64_t claim_chunk(struct channel *channel, uint32_t chunk_count)
{
    for (uint32_t word = 0; word * CHUNKS_PER_WORD < chunk_count; word++) {
        if (word * CHUNKS_PER_WORD == RESIDENT_CHUNKS && collector_is_quiet(channel))
            break;
        for (uint64_t in_use = channel->in_use[word]; ~in_use;) {
            uint32_t bit = __builtin_ctzll(~in_use), chunk = word * CHUNKS_PER_WORD + bit;
            if (chunk >= chunk_count)
                break;
            if (atomic_compare_exchange_weak(&channel->in_use[word], &in_use,
                                             in_use | UINT64_C(1) << bit))
                return chunk;
        }
    }
    return -1;
}

/* One call maps a busy thread's new chunk for less than its page faults would cost. */
static void fault_in(uint8_t *memory, int64_t chunk)
{
    uint64_t bit = UINT64_C(1) << chunk % CHUNKS_PER_WORD;
    if (chunk >= RESIDENT_CHUNKS ||
        !(atomic_fetch_or(&touched[chunk / CHUNKS_PER_WORD], bit) & bit))
        madvise(memory, CHUNK_BYTES, MADV_POPULATE_WRITE);
}

static bool take_chunk(struct lane *lane, struct channel *channel, uint32_t chunk_count)
{
    if (!lane->has_begun)
        lane->thread = syscall(SYS_gettid);
    seal(lane);
    int64_t chunk = claim_chunk(channel, chunk_count);
    if (chunk < 0)
        return false;
    lane->chunk = (uint8_t *)channel + chunk_offset(chunk);
    if (lane->has_begun)
        fault_in(lane->chunk, chunk);
    lane->capacity = CHUNK_BYTES;
    lane->state = &channel->chunks[chunk];
    lane->state->thread = lane->thread;
    lane->state->follows_loss = lane->has_lost;
    lane->state->committed = 0;
    lane->state->sequence = ++channel->chunks_taken;
    lane->has_lost = false;
    return true;
}

static enum drop_cause drop_cause(const struct lane *lane, bool interrupted, uint32_t chunk_count)
{
    if (interrupted)
        return DROP_IN_SIGNAL_HANDLER;
    return !lane->has_begun && lanes_begun >= chunk_count ? DROP_TOO_MANY_THREADS : DROP_NO_ROOM;
}

static bool make_room(struct lane *lane)
{
    uint32_t chunk_count;
    bool is_new_process, interrupted = lane->busy;
    lane->busy = true;
    struct channel *channel =
        interrupted && !lane->has_begun ? NULL : guest_channel(&chunk_count, &is_new_process);
    bool has_room = channel && !interrupted && take_chunk(lane, channel, chunk_count);
    lane->busy = interrupted;
    if (!has_room) {
        lane->has_lost |= !interrupted;
        if (channel)
            channel->dropped[drop_cause(lane, interrupted, chunk_count)]++;
        return false;
    }
    if (!lane->has_begun) {
        lanes_prepare();
        pthread_setspecific(ending_key, lane);
        lane->has_begun = true;
        lanes_begun++;
        if (guest_settings.options & RECORD_CYCLE_TICKS && !nvtx_observer && !lane->is_ending)
            seat_take(lane);
        if (is_new_process)
            identify_process();
        identify_thread(lane->state ? lane->state->thread : 0);
    }
    return true;
}

bool lane_make_room(struct lane *lane)
{
    int saved_errno = errno;
    bool has_room = make_room(lane);
    errno = saved_errno;
    return has_room;
}
