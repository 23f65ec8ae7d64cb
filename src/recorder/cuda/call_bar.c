#include "recorder/cuda/call_bar.h"

#include "recorder/cuda/working_calls.h"
#include "wire/ticks.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAP (20 * MICROSECOND)

static _Atomic int threads_inside[MAX_CALL_ID];
static _Atomic uint32_t marks[MAX_CALL_ID];
static _Atomic bool is_stuck, has_let_in;
static call_filter *_Atomic barred_calls;
static const struct lane *_Atomic barring_lane; /* Its own work must get through. */

static bool has_threads_in(call_filter *calls)
{
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++)
        if (threads_inside[id] && calls(id))
            return true;
    return false;
}

/* Unlike usleep, it does not let the thread be cancelled halfway through a count. */
static void nap(void)
{
    int saved_errno = errno;
    syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NAP }, NULL);
    errno = saved_errno;
}

bool call_bar_set(call_filter *calls, int64_t patience)
{
    barring_lane = lane_of_thread();
    barred_calls = calls;
    for (int64_t end = clock_now(CLOCK_MONOTONIC) + patience; has_threads_in(calls); nap())
        if (clock_now(CLOCK_MONOTONIC) >= end)
            return false;
    return true;
}

void call_bar_lift(void)
{
    barred_calls = NULL;
}

void call_bar_mark_stragglers(void)
{
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++)
        if (threads_inside[id] && barred_calls(id)) {
            marks[id]++;
            is_stuck = true;
        }
}

bool call_bar_is_stuck(void)
{
    return is_stuck;
}

bool call_bar_has_let_in(void)
{
    return has_let_in;
}

void call_bar_forget(void)
{
    has_let_in = false;
}

static bool is_barred(const struct lane *lane, CUpti_CallbackId id)
{
    call_filter *calls = barred_calls;
    return calls && calls(id) && lane != barring_lane;
}

static void wait_while_barred(const struct lane *lane, CUpti_CallbackId id)
{
    while (is_barred(lane, id))
        nap();
}

static void count_out(struct lane *lane)
{
    if (lane->open_driver_call)
        threads_inside[lane->open_driver_call]--;
    lane->open_driver_call = 0;
}

void call_bar_enter(struct lane *lane, CUpti_CallbackId id)
{
    count_out(lane);
    lane->open_driver_call = id;
    /* It counts itself in and then looks for a bar, so one of the two sees the other. */
    for (threads_inside[id]++; is_barred(lane, id); threads_inside[id]++) {
        threads_inside[id]--;
        wait_while_barred(lane, id);
    }
    lane->marks_at_entry = marks[id];
    if (!has_let_in && !(barred_calls && lane == barring_lane))
        has_let_in = true;
}

bool call_bar_leave(struct lane *lane)
{
    CUpti_CallbackId id = lane->open_driver_call;
    count_out(lane);
    /* So that a capture which waited for a new context has that context's first launch. */
    wait_while_barred(lane, id);
    if (!id || marks[id] == lane->marks_at_entry)
        return false;
    is_stuck = false;
    return true;
}
