#include "recorder/cuda/flusher.h"

#include "recorder/cuda/attachment.h"
#include "recorder/cuda/buffers.h"
#include "recorder/cuda/extension.h"
#include "recorder/cuda/gate.h"
#include "recorder/cuda/tracing.h"
#include "recorder/emit.h"
#include "recorder/lane.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PERIOD (100 * MILLISECOND)
#define SHORTEST_PERIOD (2 * MILLISECOND)
/* A signal handler may have interrupted the very code whose lock the flush needs. */
#define LONGEST_WAIT (3 * SECOND)

static pid_t owner;
static _Atomic uint32_t requests, served, turns_begun, turns_ended;
static _Atomic bool must_finish, has_finished;

static void wait_for_change(_Atomic uint32_t *word, uint32_t from, int64_t longest)
{
    struct timespec timeout = { longest / SECOND, longest % SECOND };
    syscall(SYS_futex, word, FUTEX_WAIT, from, &timeout);
}

static void wake_waiters(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX);
}

static void send_state(enum gpu_stage stage, const struct backlog *backlog)
{
    const char *name = backlog->first.mangled_name ? backlog->first.mangled_name : "";
    size_t length = strnlen(name, MAX_WIRE_TEXT);
    struct lane *lane = lane_of_thread();
    struct gpu_state_record *record =
        lane_reserve(lane, RECORD_GPU_STATE, sizeof *record + length, length);
    if (!record)
        return;
    *record = (struct gpu_state_record){ record->timed, stage, backlog->count,
                                         backlog->first.stream, backlog->last_correlation };
    memcpy(record + 1, name, length);
    lane_commit(lane, &record->timed);
}

static struct backlog flush(void)
{
    cupti.ActivityFlushAll(0);
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS)
        emit_loss(dropped, "records were dropped by CUPTI for want of memory");
    return buffers_collect_finished();
}

static struct backlog force_flush(const char *loss)
{
    buffers_explain_untimed(loss);
    cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    buffers_explain_untimed(NULL);
    return buffers_collect_finished();
}

/* CUPTI times work in launch order, so one hung kernel holds back what other streams finish after
 * it. Only a forced flush frees that, and it gives up the times of all that is still running. */
static bool is_stalled(const struct backlog *backlog)
{
    static uint32_t blocker;
    static int64_t since;
    int64_t now = clock_now(CLOCK_MONOTONIC);
    if (!backlog->spans_streams || backlog->first.correlation != blocker)
        since = now;
    blocker = backlog->first.correlation;
    return guest_settings.stall_flush_after && now - since >= guest_settings.stall_flush_after;
}

static struct backlog end_stall(const struct backlog *backlog)
{
    send_state(GPU_STALLED, backlog);
    return force_flush(
        "GPU operations have no times because they were still running or queued when "
        "a stall was flushed (--cuda-stall-flush 0 turns that off)");
}

/* An order whose earlier GPU work is being waited for. */
struct unsettled {
    uint32_t order, last_correlation;
    int64_t since;
    bool awaits_calls; /* One that is still under way may yet launch something. */
};

static void obey(struct control *control, struct unsettled *unsettled)
{
    uint32_t order = control->order;
    bool awaits_calls = !tracing_follow_orders();
    control->obeyed = order;
    /* On a busy GPU, moving on to each new order would never settle any. */
    if (unsettled->order == control->settled && order != unsettled->order)
        *unsettled = (struct unsettled){ order, 0, clock_now(CLOCK_MONOTONIC), true };
    if (unsettled->awaits_calls)
        unsettled->last_correlation = gate_last_correlation();
    unsettled->awaits_calls &= awaits_calls;
}

/* Returns how long to sleep: briefly at first while the collector waits for an answer. */
static int64_t settle(struct control *control, const struct unsettled *unsettled,
                      const struct backlog *backlog)
{
    if (!unsettled->awaits_calls &&
        (!backlog->count ||
         correlation_follows(backlog->first.correlation, unsettled->last_correlation)))
        control->settled = unsettled->order;
    if (control->settled == unsettled->order)
        return unsettled->order == control->obeyed ? PERIOD : SHORTEST_PERIOD;
    int64_t pause = SHORTEST_PERIOD + (clock_now(CLOCK_MONOTONIC) - unsettled->since) / 4;
    return pause < PERIOD ? pause : PERIOD;
}

static struct backlog flush_as_needed(bool finishes)
{
    if (!attachment_hold())
        return buffers_collect_finished();
    struct backlog backlog = flush();
    if (finishes)
        backlog = force_flush("GPU operations have no times because recording ended before they "
                              "did; synchronise the device before the program exits");
    else if (is_stalled(&backlog))
        backlog = end_stall(&backlog);
    attachment_release();
    return backlog;
}

static struct backlog serve(uint32_t request, bool finishes)
{
    struct backlog backlog = flush_as_needed(finishes);
    send_state(finishes ? GPU_FINISHED : request != served ? GPU_FLUSHED : GPU_RECORDING, &backlog);
    return backlog;
}

static void *keep_flushing(void *unused)
{
    pthread_setname_np(pthread_self(), "warpline-flush");
    thread_lane.is_flusher = true;
    struct control *control = guest_control;
    struct unsettled unsettled = { 0 };
    uint32_t rings = 0;
    for (int64_t pause = PERIOD; !has_finished;) {
        wait_for_change(&control->bell, rings, pause);
        rings = control->bell;
        turns_begun++;
        uint32_t request = requests;
        bool finishes = must_finish;
        if (finishes)
            tracing_finish();
        obey(control, &unsettled);
        turns_ended++;
        wake_waiters(&turns_ended);
        struct backlog backlog = serve(request, finishes);
        pause = settle(control, &unsettled, &backlog);
        if (!backlog.count)
            tracing_offer_cupti();
        if (finishes)
            control->has_cuda = false;
        has_finished = finishes;
        served = request;
        wake_waiters(&served);
    }
    return unused;
}

bool flusher_start(void)
{
    /* The thread needs the channel, which the first record makes. */
    if (!thread_lane.has_begun)
        lane_make_room(&thread_lane);
    bool started = guest_start_thread(keep_flushing);
    if (started) {
        owner = getpid();
        guest_control->has_cuda = true;
        send_state(GPU_RECORDING, &(struct backlog){ 0 });
    }
    return started;
}

static void ring_and_await(_Atomic uint32_t *count, uint32_t wanted)
{
    int saved_errno = errno;
    control_ring(guest_control);
    int64_t deadline = clock_now(CLOCK_MONOTONIC) + LONGEST_WAIT;
    for (uint32_t last;
         (last = *count) < wanted && !has_finished && clock_now(CLOCK_MONOTONIC) < deadline;)
        wait_for_change(count, last, PERIOD);
    errno = saved_errno;
}

void flusher_await_turn(void)
{
    if (getpid() == owner)
        ring_and_await(&turns_ended, turns_begun + 1);
}

void flusher_flush(void)
{
    if (getpid() == owner)
        ring_and_await(&served, ++requests);
}

void flusher_finish(void)
{
    extensions_finish();
    /* A child of vfork shares this memory. */
    if (getpid() == owner)
        must_finish = true;
    flusher_flush();
}
