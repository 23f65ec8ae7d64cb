/* Finds a moment at which --cuda-detach can end CUPTI, or a reason why none is safe. cuptiFinalize
 * waits for the GPU. Under 13.0 and 13.2, a thread that is launching meanwhile can crash, and a
 * graph that was traced faults afterwards. Under 12.6 to 12.9 such a graph faults only now and
 * then, so it takes many captures on a busy GPU to see it. */
#include "recorder/cuda/attachment.h"
#include "recorder/cuda/extension.h"
#include "recorder/cuda/flusher.h"
#include "recorder/cuda/idleness.h"
#include "recorder/cuda/tracing.h"
#include "recorder/cuda/working_calls.h"
#include "recorder/lane.h"

#include <errno.h>
#include <pthread.h>

#define USES_GRAPHS "the program uses CUDA graphs, which would fault"
#define SHORTEST_CALM (2 * SECOND)

static int64_t began;
static _Atomic int64_t wary_until;
static _Atomic int threads_in_calls;
static _Thread_local unsigned depth;

static bool start(void)
{
    if (!guest_records(RECORD_DETACHING))
        return false;
    idleness_prepare();
    began = clock_now(CLOCK_MONOTONIC);
    return true;
}

/* Threads often overlap only while a program warms up, as when a loader fills its pool of pinned
 * memory. One whose threads go on doing so is never calm for as long as it has already run. */
static void see_overlap(void)
{
    int64_t now = clock_now(CLOCK_MONOTONIC), age = now - began;
    wary_until = now + (age > SHORTEST_CALM ? age : SHORTEST_CALM);
}

static bool is_calm(void)
{
    return threads_in_calls == 1 && clock_now(CLOCK_MONOTONIC) >= wary_until;
}

/* A kernel on another stream may be waiting for something that this thread has yet to do. */
static bool has_left_gpu_idle(const CUpti_CallbackData *wait)
{
    if (*(const int *)wait->functionReturnValue)
        return false;
    return call_waits_for_all_streams(wait->functionName) || idleness_is_certain(wait->context);
}

static bool is_safe_moment(const CUpti_CallbackData *wait)
{
    return is_calm() && has_left_gpu_idle(wait) && is_calm();
}

static void see_wait_end(const CUpti_CallbackData *wait)
{
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    attachment_try_to_end(wait, is_safe_moment);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

static void see_call(const CUpti_CallbackData *call)
{
    const char *name = call->functionName;
    if (call->callbackSite == CUPTI_API_ENTER) {
        if (!depth++ && threads_in_calls++)
            see_overlap();
        if (depth == 1 && tracing_awaited_call())
            flusher_await_turn();
        if (call_makes_or_runs_graph(name))
            attachment_keep(USES_GRAPHS);
    } else if (depth) {
        if (depth == 1 && call_waits(name))
            see_wait_end(call);
        if (!--depth)
            threads_in_calls--;
    }
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    /* CUPTI makes calls of its own as it is switched. */
    if (thread_lane.is_flusher)
        return;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API)
        see_call(data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED)
        attachment_keep(USES_GRAPHS);
}

static void take_record(const CUpti_Activity *record)
{
    static _Atomic uint32_t first_context;
    if (record->kind != CUPTI_ACTIVITY_KIND_CONTEXT)
        return;
    uint32_t context = ((const CUpti_ActivityContext *)record)->contextId, first = 0;
    if (!atomic_compare_exchange_strong(&first_context, &first, context) && first != context)
        attachment_keep("the process has made several CUDA contexts, which may never all be idle");
}

CUDA_EXTENSION(detaching) = { start, on_callback, take_record };
