#include "recorder/cuda/tracing.h"

#include "recorder/cuda/attachment.h"
#include "recorder/cuda/calls.h"
#include "recorder/cuda/gate.h"
#include "recorder/cuda/hazards.h"
#include "recorder/cuda/lateness.h"
#include "recorder/emit.h"
#include "recorder/lane.h"
#include "recorder/triggers.h"

#include <pthread.h>
#include <unistd.h>

#define LONGEST_WAIT_FOR_ORDER (200 * MILLISECOND)

enum role {
    FACT,
    LEFT_ON, /* Between captures too. */
    WORK
};

static struct wanted_kind {
    CUpti_ActivityKind kind;
    enum record_option option;
    const char *what;
    enum role role;
    bool was_refused;
} wanted_kinds[] = {
    { CUPTI_ACTIVITY_KIND_DEVICE, RECORD_CUDA, "devices", FACT },
    { CUPTI_ACTIVITY_KIND_CONTEXT, RECORD_CUDA, "contexts", FACT },
    { CUPTI_ACTIVITY_KIND_STREAM, RECORD_CUDA, "streams", FACT },
    { CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, RECORD_CUDA, "kernels", WORK },
    { CUPTI_ACTIVITY_KIND_MEMCPY, RECORD_CUDA, "copies", WORK },
    { CUPTI_ACTIVITY_KIND_MEMCPY2, RECORD_CUDA, "peer copies", WORK },
    { CUPTI_ACTIVITY_KIND_MEMSET, RECORD_CUDA, "memsets", WORK },
    /* CUPTI can crash if this is enabled after a graph was instantiated. */
    { CUPTI_ACTIVITY_KIND_GRAPH_TRACE, RECORD_WHOLE_GRAPHS, "whole graphs", LEFT_ON },
    { CUPTI_ACTIVITY_KIND_MEMORY2, RECORD_MEMORY, "allocations", LEFT_ON },
    { CUPTI_ACTIVITY_KIND_MEMORY_POOL, RECORD_MEMORY, "memory pools", LEFT_ON },
    { 0 },
};

static enum {
    NEVER_ON,
    ON,
    RESTING,
    ATTACHED_AGAIN /* Even the facts are off, and CUPTI must be asked for those of the past. */
} kinds;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool may_switch;
/* A call that was under way as CUPTI attached again is unseen, and may be a hazard. It is over once
 * another begins, as only a program whose threads take turns is ever detached. That one
 * waits for the flusher, so nothing is missed. */
static _Atomic bool awaits_call, has_seen_call;

static void enable_kind(struct wanted_kind *wanted)
{
    if (wanted->role == LEFT_ON)
        attachment_keep("--cuda-memory-usage and --cuda-graph-trace=graph need it");
    bool wants_past = kinds == ATTACHED_AGAIN && wanted->role == FACT;
    CUptiResult result =
        (wants_past ? cupti.ActivityEnableAndDump : cupti.ActivityEnable)(wanted->kind);
    wanted->was_refused = result != CUPTI_SUCCESS;
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        emit_note(SEVERITY_ERROR,
                  "%s were not recorded: the driver allows that only to root; load the host's "
                  "nvidia module with NVreg_RestrictProfilingToAdminUsers=0",
                  wanted->what);
    else if (result != CUPTI_SUCCESS)
        emit_note(SEVERITY_ERROR,
                  "%s were not recorded: CUPTI refused with %s; run 'warpline status'",
                  wanted->what, cupti_describe(result));
}

static void switch_kinds(enum role role, bool on)
{
    for (struct wanted_kind *wanted = wanted_kinds; wanted->what; wanted++) {
        if (wanted->role != role || wanted->was_refused || !guest_records(wanted->option))
            continue;
        if (on)
            enable_kind(wanted);
        else
            cupti.ActivityDisable(wanted->kind);
    }
}

static void begin_work(void)
{
    if (kinds == ATTACHED_AGAIN)
        switch_kinds(FACT, true);
    switch_kinds(WORK, true);
    calls_turn_on();
    kinds = ON;
    lateness_end();
}

static void end_work(void)
{
    switch_kinds(WORK, false);
    kinds = RESTING;
}

static void move_towards_rest(void)
{
    if (kinds != ON || hazards_run_disabling(end_work))
        hazards_rest(triggers_are_armed());
}

static void begin_capture(void)
{
    /* Other captures wait for the first try, but not one that another process has triggered. */
    if ((guest_control->order & (ORDER_ARMED | ORDER_REST)) == ORDER_ARMED)
        lateness_begin();
    if (!hazards_run_enabling(SWITCH_WORK, begin_work))
        lateness_go_on();
}

static void claim_cupti(void)
{
    enum claim claim = attachment_claim();
    may_switch = claim != CLAIM_LOST;
    if (claim == CLAIM_RENEWED) {
        has_seen_call = false;
        awaits_call = true;
        kinds = ATTACHED_AGAIN;
    }
}

bool tracing_follow_orders(void)
{
    bool is_done = true;
    pthread_mutex_lock(&lock);
    bool rests = triggers_allow_rest();
    if (may_switch && (!rests || triggers_are_armed()))
        claim_cupti();
    bool is_blind = may_switch && awaits_call && !(has_seen_call && thread_lane.is_flusher);
    if (rests) {
        gate_close();
        lateness_end();
        is_done = !gate_has_calls_inside();
        if (is_done && may_switch)
            move_towards_rest();
    } else if (!is_blind) {
        if (may_switch && kinds != ON)
            begin_capture();
        gate_open();
    }
    awaits_call = is_blind;
    pthread_mutex_unlock(&lock);
    return is_done;
}

bool tracing_awaited_call(void)
{
    if (!awaits_call)
        return false;
    has_seen_call = true;
    return true;
}

void tracing_offer_cupti(void)
{
    pthread_mutex_lock(&lock);
    if (may_switch && kinds == RESTING && triggers_allow_rest() && !triggers_are_armed())
        attachment_offer();
    pthread_mutex_unlock(&lock);
}

static void wake(void)
{
    tracing_follow_orders();
}

/* A process records until its first order. But kinds that have once been on cost something for
 * good, so one that is to rest should learn that first. */
static void await_first_order(void)
{
    int64_t end = clock_now(CLOCK_MONOTONIC) + LONGEST_WAIT_FOR_ORDER;
    while (guest_control->order < ORDER_STEP && clock_now(CLOCK_MONOTONIC) < end)
        usleep(1000);
}

void tracing_start(void)
{
    static const struct trigger_follower follower = { wake, gate_last_correlation };
    if (guest_records(RECORD_BY_ORDERS) && guest_channel(&(uint32_t){ 0 }, &(bool){ 0 }))
        await_first_order();
    pthread_mutex_lock(&lock);
    may_switch = !guest_records(RECORD_FACTS_ONLY);
    switch_kinds(FACT, true);
    calls_watch_triggers();
    if (may_switch) {
        switch_kinds(LEFT_ON, true);
        calls_learn();
        hazards_start(triggers_are_armed());
    }
    pthread_mutex_unlock(&lock);
    triggers_lead(&follower);
    tracing_follow_orders();
}

void tracing_finish(void)
{
    pthread_mutex_lock(&lock);
    may_switch = false;
    attachment_withdraw();
    lateness_end();
    pthread_mutex_unlock(&lock);
}
