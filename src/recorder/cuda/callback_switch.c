#include "recorder/cuda/callback_switch.h"

#include "recorder/cuda/working_calls.h"
#include "recorder/emit.h"
#include "wire/ticks.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_DRAIN MILLISECOND
#define LONGEST_HOLD (5 * MILLISECOND)
/* Under 13.2, turning callbacks off can leave a thread with only the ends of its calls, for good.
 */
#define FIRST_CUPTI_THAT_KEEPS_CALLBACKS 130100
/* A call or two that began before their callbacks were on is normal. */
#define MOST_ENDS_WITHOUT_BEGINNING 16
#define NAP (20 * MICROSECOND)

enum state {
    NOT_OURS,
    ON,
    OFF,
    KEPT_ON
};

static struct callback {
    _Atomic int threads_inside;
    _Atomic enum state state;
} callbacks[2][MAX_CALL_ID];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_SubscriberHandle subscription;
/* Threads that launch without a pause would otherwise never all be outside. */
static _Atomic bool holds_leavers;
static call_filter *_Atomic barred_calls;
static const struct lane *_Atomic barring_lane; /* Its own work must get through. */

static void enable(bool on, enum api_kind api, CUpti_CallbackId id)
{
    cupti.EnableCallback(
        on, subscription,
        api == API_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, id);
}

static void turn_on(CUpti_SubscriberHandle subscriber, enum api_kind api, CUpti_CallbackId id,
                    enum state state)
{
    pthread_mutex_lock(&lock);
    subscription = subscriber;
    enum state old = callbacks[api][id].state;
    if (old == NOT_OURS || old == OFF)
        enable(true, api, id);
    if (old != KEPT_ON)
        callbacks[api][id].state = state;
    pthread_mutex_unlock(&lock);
}

void callbacks_turn_on(CUpti_SubscriberHandle subscriber, enum api_kind api, CUpti_CallbackId id)
{
    turn_on(subscriber, api, id, ON);
}

void callbacks_keep_on(CUpti_SubscriberHandle subscriber, CUpti_CallbackId driver_id)
{
    turn_on(subscriber, API_DRIVER, driver_id, KEPT_ON);
}

void callbacks_let_go(CUpti_CallbackId driver_id)
{
    atomic_compare_exchange_strong(&callbacks[API_DRIVER][driver_id].state,
                                   &(enum state){ KEPT_ON }, ON);
}

/* A thread counts itself in and then reads the state, so one of the two sees the other. */
static bool try_to_turn_off(enum api_kind api, CUpti_CallbackId id)
{
    struct callback *callback = &callbacks[api][id];
    if (callback->state != ON)
        return true;
    pthread_mutex_lock(&lock);
    callback->state = OFF;
    bool is_free = !callback->threads_inside;
    if (is_free)
        enable(false, api, id);
    else
        callback->state = ON;
    pthread_mutex_unlock(&lock);
    return is_free;
}

static bool try_to_turn_all_off(void)
{
    bool are_off = true;
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++) {
        are_off &= try_to_turn_off(API_RUNTIME, id);
        are_off &= try_to_turn_off(API_DRIVER, id);
    }
    return are_off;
}

void callbacks_turn_off(void)
{
    if (cupti.library.version >= FIRST_CUPTI_THAT_KEEPS_CALLBACKS)
        return;
    holds_leavers = true;
    bool are_off = try_to_turn_all_off();
    for (int64_t end = clock_now(CLOCK_MONOTONIC) + LONGEST_DRAIN;
         !are_off && clock_now(CLOCK_MONOTONIC) < end; sched_yield())
        are_off = try_to_turn_all_off();
    holds_leavers = false;
}

static bool has_threads_in(call_filter *calls)
{
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++)
        if (callbacks[API_DRIVER][id].threads_inside && calls(id))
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

bool callbacks_bar(call_filter *calls, int64_t patience)
{
    barring_lane = lane_of_thread();
    barred_calls = calls;
    for (int64_t end = clock_now(CLOCK_MONOTONIC) + patience; has_threads_in(calls); nap())
        if (clock_now(CLOCK_MONOTONIC) >= end)
            return false;
    return true;
}

void callbacks_lift_bar(void)
{
    barred_calls = NULL;
}

static bool is_barred(const struct lane *lane, enum api_kind api, CUpti_CallbackId id)
{
    call_filter *calls = barred_calls;
    return calls && api == API_DRIVER && calls(id) && lane != barring_lane;
}

static void wait_while_barred(const struct lane *lane, enum api_kind api, CUpti_CallbackId id)
{
    while (is_barred(lane, api, id))
        nap();
}

static void count_out(struct lane *lane, enum api_kind api)
{
    if (lane->open_callbacks[api])
        callbacks[api][lane->open_callbacks[api]].threads_inside--;
    lane->open_callbacks[api] = 0;
}

void callbacks_enter(struct lane *lane, enum api_kind api, CUpti_CallbackId id)
{
    count_out(lane, api);
    lane->open_callbacks[api] = id;
    lane->ends_without_beginning[api] = 0;
    /* It counts itself in and then looks for a bar, so one of the two sees the other. */
    for (callbacks[api][id].threads_inside++; is_barred(lane, api, id);) {
        callbacks[api][id].threads_inside--;
        wait_while_barred(lane, api, id);
        callbacks[api][id].threads_inside++;
    }
    if (callbacks[api][id].state == OFF)
        callbacks_turn_on(subscription, api, id);
}

void callbacks_leave(struct lane *lane, enum api_kind api)
{
    CUpti_CallbackId id = lane->open_callbacks[api];
    if (!id && ++lane->ends_without_beginning[api] == MOST_ENDS_WITHOUT_BEGINNING)
        emit_note(
            SEVERITY_WARNING,
            "CUPTI lost track of a thread, whose later CUDA calls and GPU work may be missing; "
            "restart the program, or try another version with --cupti");
    count_out(lane, api);
    /* So that a capture which waited for a new context has that context's first launch. */
    wait_while_barred(lane, api, id);
    if (!holds_leavers || lane->open_callbacks[API_RUNTIME])
        return;
    for (int64_t end = clock_now(CLOCK_MONOTONIC) + LONGEST_HOLD;
         holds_leavers && clock_now(CLOCK_MONOTONIC) < end;)
        sched_yield();
}
