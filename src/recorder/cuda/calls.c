#include "recorder/cuda/calls.h"

#include "recorder/cuda/call_bar.h"
#include "recorder/cuda/callbacks.h"
#include "recorder/cuda/flusher.h"
#include "recorder/cuda/gate.h"
#include "recorder/cuda/working_calls.h"
#include "recorder/lane.h"
#include "recorder/stacks/backtrace.h"
#include "recorder/triggers.h"
#include "schema/values.h"
#include "wire/backtraces.h"

#define NO_ARGUMENT (-1)

/* The arguments that matter are handles, and come first. */
static const struct sync_call {
    const char *name; /* After "cuda" or "cu", and before any suffix. */
    enum sync_kind kind;
    int stream_argument, event_argument;
} sync_calls[] = {
    { "DeviceSynchronize", SYNC_CONTEXT, NO_ARGUMENT, NO_ARGUMENT },
    { "ThreadSynchronize", SYNC_CONTEXT, NO_ARGUMENT, NO_ARGUMENT },
    { "CtxSynchronize", SYNC_CONTEXT, NO_ARGUMENT, NO_ARGUMENT },
    { "StreamSynchronize", SYNC_STREAM, 0, NO_ARGUMENT },
    { "EventSynchronize", SYNC_EVENT, NO_ARGUMENT, 0 },
    { "StreamWaitEvent", SYNC_STREAM_WAIT, 0, 1 },
    { "EventRecord", SYNC_EVENT_RECORD, 1, 0 },
    { NULL },
};

static struct known_call {
    const char *name;
    uint32_t length;
    bool per_thread_stream;
    const struct sync_call *sync;
    int64_t backtrace_threshold;
} known_calls[2][MAX_CALL_ID];

static const struct sync_call *sync_call_named(const char *name)
{
    name += strncmp(name, "cuda", 4) == 0 ? 4 : strnlen(name, 2);
    for (const struct sync_call *sync = sync_calls; sync->name; sync++)
        if (strncmp(name, sync->name, strlen(sync->name)) == 0)
            return sync;
    return NULL;
}

static void learn_api(enum api_kind api)
{
    struct known_call *known = known_calls[api];
    bool wants_all = guest_records(RECORD_ALL_APIS);
    for (uint32_t id = 1; id < MAX_CALL_ID; id++) {
        const char *name = callbacks_name(api, id);
        if (!name)
            continue;
        if (!wants_all && !call_does_work(name))
            continue;
        known[id] = (struct known_call){ name, strlen(name), strstr(name, "_ptsz"),
                                         sync_call_named(name), backtrace_threshold(name) };
    }
}

void calls_learn(void)
{
    if (!guest_records(RECORD_DRIVER_CALLS_ONLY))
        learn_api(API_RUNTIME);
    learn_api(API_DRIVER);
}

void calls_turn_on(void)
{
    for (enum api_kind api = API_RUNTIME; api <= API_DRIVER; api++)
        for (uint32_t id = 1; id < MAX_CALL_ID; id++)
            if (known_calls[api][id].name)
                callbacks_turn_on(callbacks_domain(api), id);
}

void calls_watch_triggers(void)
{
    callbacks_turn_on(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
    callbacks_turn_on(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
}

/* Only after the call has succeeded, since CUPTI trusts the handles that it is given. */
static void record_sync(struct lane *lane, const struct known_call *known,
                        const CUpti_CallbackData *call)
{
    const struct sync_call *sync = known->sync;
    void *const *arguments = call->functionParams;
    uint32_t stream = 0, device = 0;
    bool has_stream = sync->stream_argument != NO_ARGUMENT &&
                      cupti.GetStreamIdEx(call->context, arguments[sync->stream_argument],
                                          known->per_thread_stream, &stream) == CUPTI_SUCCESS;
    cupti.GetDeviceId(call->context, &device);

    struct sync_record *record = lane_reserve(lane, RECORD_SYNC, sizeof *record, sync->kind);
    if (!record)
        return;
    record->event_handle =
        sync->event_argument == NO_ARGUMENT ? 0 : (uintptr_t)arguments[sync->event_argument];
    record->stream = has_stream ? (int64_t)stream : NO_STREAM;
    record->device = device;
    record->context = call->contextUid;
    lane_commit(lane, &record->timed);
}

/* Calls within a recorded one are recorded too. An end with no beginning is of a call that began
 * before the capture. */
static bool passes_gate(struct lane *lane, const CUpti_CallbackData *call)
{
    if (call->callbackSite == CUPTI_API_ENTER) {
        if (!gate_enter(cupti_correlation(call->correlationId), lane->call_depth))
            return false;
        lane->call_depth++;
        return true;
    }
    if (!lane->call_depth)
        return false;
    lane->call_depth--;
    gate_leave();
    return true;
}

static void record_call(struct lane *lane, enum api_kind api, CUpti_CallbackId id,
                        const CUpti_CallbackData *call)
{
    bool begins = call->callbackSite == CUPTI_API_ENTER;
    /* The driver call that does a recorded call's work has the same id, and says nothing new. */
    if (api == API_DRIVER && call->correlationId == lane->runtime_correlation)
        return;
    const struct known_call *known = &known_calls[api][id];
    bool is_recorded = known->name && passes_gate(lane, call);
    if (api == API_RUNTIME)
        lane->runtime_correlation = begins && is_recorded ? call->correlationId : 0;
    if (!is_recorded)
        return;

    if (known->backtrace_threshold != NO_BACKTRACE)
        (begins ? backtrace_call_begins : backtrace_call_ends)(known->backtrace_threshold);
    struct id_record *record;
    if (begins) {
        record =
            lane_reserve(lane, RECORD_CALL_BEGIN, sizeof *record + known->length, known->length);
        if (record)
            memcpy(record + 1, known->name, known->length);
    } else {
        const uint32_t *result = call->functionReturnValue;
        if (known->sync && result && !*result)
            record_sync(lane, known, call);
        record = lane_reserve(lane, RECORD_CALL_END, sizeof *record, result ? *result : 0);
    }
    if (record) {
        record->id = (uint64_t)api << 32 | cupti_correlation(call->correlationId);
        lane_commit(lane, &record->timed);
    }
}

void calls_record(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    struct lane *lane = lane_of_thread();
    enum api_kind api = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? API_RUNTIME : API_DRIVER;
    if (id >= MAX_CALL_ID)
        return;
    bool begins = call->callbackSite == CUPTI_API_ENTER;
    callbacks_check_pairing(lane, api, begins);
    if (api == API_DRIVER && begins)
        call_bar_enter(lane, id);
    record_call(lane, api, id, call);
    if (api == API_RUNTIME || begins)
        return;
    /* The capture that it held up must begin before this thread goes on to another such call. */
    if (call_bar_leave(lane))
        flusher_await_turn();
    if (id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart)
        triggers_see_profiler_start();
    else if (id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop)
        triggers_see_profiler_stop();
}
