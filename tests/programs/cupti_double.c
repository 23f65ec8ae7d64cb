/* A stand-in for CUPTI, for testing the recorder without a GPU; it proves nothing about CUPTI.
 * As the real one was seen to, it times records in launch order, flags the unfinished ones, and
 * keeps a buffer that holds any unless forced. Where the real one can crash, deadlock or lose
 * track of calls, on a switch of kinds, a callback turned off or cuptiFinalize, this aborts; so it
 * does if it is used after cuptiFinalize, which would attach the real one again.
 * DOUBLE_REFUSES=privileges makes it refuse memory. */
#include "cupti_double.h"

#include "wire/ticks.h"

#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNFINISHED 0x80000000u
#define LAUNCH_ID CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000
#define GETTER_ID CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020
#define WAIT_ID CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020
#define GRAPH_ID CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000
#define EVENT_WAIT_ID CUPTI_RUNTIME_TRACE_CBID_cudaEventSynchronize_v3020
#define DRIVER_LAUNCH_ID CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel
#define COPY_ID CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2
#define CONTEXT_ID CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain
#define LAZY_LOAD_ID CUPTI_DRIVER_TRACE_CBID_cuFuncGetAttribute

/* Longer than any real version's, as the next version's may be. */
struct kernel {
    CUpti_ActivityKernel9 record;
    uint64_t start, end, later_fields[4];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic CUpti_CallbackFunc subscribed;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static _Atomic bool enabled[CUPTI_CB_DOMAIN_RUNTIME_API + 1][1024], records_kernels;
static _Atomic bool was_recording_at_flush, has_traced_graph;
static long clock_lag;
static _Atomic uint32_t last_correlation, hazards;
static struct kernel *kernels;
static size_t kernel_count, buffer_bytes;

#pragma GCC diagnostic ignored "-Wunused-parameter"

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = 130001;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *data)
{
    if (subscribed)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    last_correlation = 0;
    subscribed = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    static const char *const names[CUPTI_CB_DOMAIN_RUNTIME_API + 1][1024] = {
        [CUPTI_CB_DOMAIN_RUNTIME_API][LAUNCH_ID] = "cudaLaunchKernel_v7000",
        [CUPTI_CB_DOMAIN_RUNTIME_API][GETTER_ID] = "cudaGetDevice_v3020",
        [CUPTI_CB_DOMAIN_RUNTIME_API][WAIT_ID] = "cudaDeviceSynchronize_v3020",
        [CUPTI_CB_DOMAIN_RUNTIME_API][GRAPH_ID] = "cudaGraphLaunch_v10000",
        [CUPTI_CB_DOMAIN_RUNTIME_API][EVENT_WAIT_ID] = "cudaEventSynchronize_v3020",
        [CUPTI_CB_DOMAIN_DRIVER_API][DRIVER_LAUNCH_ID] = "cuLaunchKernel",
        [CUPTI_CB_DOMAIN_DRIVER_API][COPY_ID] = "cuMemcpyDtoH_v2",
        [CUPTI_CB_DOMAIN_DRIVER_API][CONTEXT_ID] = "cuDevicePrimaryCtxRetain",
        [CUPTI_CB_DOMAIN_DRIVER_API][LAZY_LOAD_ID] = "cuFuncGetAttribute",
    };
    *name = id < 1024 ? names[domain][id] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    if (!enable || !subscribed)
        abort();
    if (domain <= CUPTI_CB_DOMAIN_RUNTIME_API)
        enabled[domain][id] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (hazards || !subscribed)
        abort();
    bool refuses = getenv("DOUBLE_REFUSES") && kind == CUPTI_ACTIVITY_KIND_MEMORY2;
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        records_kernels = true;
    return refuses ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind)
{
    return cuptiActivityEnable(kind);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    if (hazards || !subscribed)
        abort();
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        records_kernels = was_recording_at_flush = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed)
{
    request = requested;
    complete = completed;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t bytes, CUpti_Activity **record)
{
    *record = (CUpti_Activity *)(*record ? (uint8_t *)*record + sizeof(struct kernel) : buffer);
    return (uint8_t *)*record < buffer + bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

static void flush(bool forced)
{
    for (struct kernel *kernel = kernels; kernel && kernel < kernels + kernel_count; kernel++) {
        bool is_queued = kernel->record.streamId == QUEUE_STREAM &&
                         kernel->end > (uint64_t)clock_now(CLOCK_REALTIME);
        if (((kernel->start && !kernel->end) || is_queued) && !forced)
            return;
        kernel->record.start = kernel->end ? kernel->start : 0;
        kernel->record.end = kernel->end;
        __atomic_store_n((uint32_t *)kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                         __ATOMIC_RELEASE);
    }
    if (kernels)
        complete(NULL, 0, (uint8_t *)kernels, buffer_bytes, kernel_count * sizeof *kernels);
    kernels = NULL;
    kernel_count = 0;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    if (!subscribed)
        abort();
    pthread_mutex_lock(&lock);
    flush(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    was_recording_at_flush = records_kernels;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize(void)
{
    if (has_traced_graph || hazards)
        abort();
    for (size_t domain = 0; domain <= CUPTI_CB_DOMAIN_RUNTIME_API; domain++)
        for (size_t id = 0; id < 1024; id++)
            enabled[domain][id] = false;
    records_kernels = false;
    subscribed = NULL;
    return CUPTI_SUCCESS;
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site,
                      uint32_t correlation)
{
    CUpti_CallbackData data = { .callbackSite = site,
                                .functionParams = &(void *){ NULL },
                                .functionReturnValue = &(int){ 0 },
                                .correlationId = correlation };
    if (cuptiGetCallbackName(domain, id, &data.functionName) != CUPTI_SUCCESS)
        data.functionName = "cuProfilerStart or Stop";
    if (enabled[domain][id])
        subscribed(NULL, domain, id, &data);
}

static void call(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    uint32_t correlation = ++last_correlation;
    call_back(domain, id, CUPTI_API_ENTER, correlation);
    call_back(domain, id, CUPTI_API_EXIT, correlation);
}

static void add_record(enum double_launch how, unsigned stream, uint32_t correlation)
{
    pthread_mutex_lock(&lock);
    if ((kernel_count + 1) * sizeof *kernels > buffer_bytes)
        flush(false);
    if (!kernels)
        request((uint8_t **)&kernels, &buffer_bytes, &(size_t){ 0 });
    uint64_t start = how == LAUNCH_UNTIMED ? 0 : clock_now(CLOCK_REALTIME) + 5000 - clock_lag;
    static uint64_t queue_end;
    uint64_t length = stream == QUEUE_STREAM ? 40 * MILLISECOND : 1234;
    if (stream == QUEUE_STREAM)
        queue_end = (start = start > queue_end ? start : queue_end) + length;
    struct kernel *kernel = &kernels[kernel_count++];
    *kernel = (struct kernel){ { .streamId = stream,
                                 .correlationId = correlation,
                                 .gridX = 3,
                                 .name = how == LAUNCH_HANGS ? "_Z5stuckv" : "_ZN2ns4workIiEEvT_" },
                               start,
                               how == LAUNCH_FINISHES ? start + length : 0 };
    __atomic_store_n((uint32_t *)kernel, UNFINISHED | CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                     __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
}

void double_launch(enum double_launch how, unsigned stream)
{
    uint32_t correlation = ++last_correlation;
    call_back(CUPTI_CB_DOMAIN_RUNTIME_API, LAUNCH_ID, CUPTI_API_ENTER, correlation);
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, DRIVER_LAUNCH_ID, CUPTI_API_ENTER, correlation);
    if (records_kernels && how != LAUNCH_UNRECORDED)
        add_record(how, stream, correlation);
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, DRIVER_LAUNCH_ID, CUPTI_API_EXIT, correlation);
    if (stream == SLOW_STREAM)
        usleep(200);
    call_back(CUPTI_CB_DOMAIN_RUNTIME_API, LAUNCH_ID, CUPTI_API_EXIT, correlation);
}

static void hazardous_call(CUpti_CallbackId id, long microseconds)
{
    uint32_t correlation = ++last_correlation;
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, CUPTI_API_ENTER, correlation);
    hazards++;
    usleep(microseconds);
    hazards--;
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, CUPTI_API_EXIT, correlation);
}

void double_make_context(long microseconds)
{
    hazardous_call(CONTEXT_ID, microseconds);
}

void double_load_lazily(long microseconds)
{
    hazardous_call(LAZY_LOAD_ID, microseconds);
}

void double_copy(long microseconds)
{
    hazardous_call(COPY_ID, microseconds);
}

bool double_is_hazardous(void)
{
    return hazards;
}

void double_end_unbegun_call(void)
{
    call_back(CUPTI_CB_DOMAIN_RUNTIME_API, LAUNCH_ID, CUPTI_API_EXIT, ++last_correlation);
}

void double_get_device(void)
{
    call(CUPTI_CB_DOMAIN_RUNTIME_API, GETTER_ID);
}

void double_synchronize(void)
{
    call(CUPTI_CB_DOMAIN_RUNTIME_API, WAIT_ID);
}

void double_wait_for_event(void)
{
    call(CUPTI_CB_DOMAIN_RUNTIME_API, EVENT_WAIT_ID);
}

void double_launch_graph(void)
{
    has_traced_graph |= records_kernels;
    call(CUPTI_CB_DOMAIN_RUNTIME_API, GRAPH_ID);
}

void double_stamp_early(long nanoseconds)
{
    clock_lag = nanoseconds;
}

bool double_is_attached(void)
{
    return subscribed;
}

void double_profiler(bool starts)
{
    call(CUPTI_CB_DOMAIN_DRIVER_API,
         starts ? CUPTI_DRIVER_TRACE_CBID_cuProfilerStart : CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
}

bool double_is_tracing(void)
{
    return records_kernels;
}

bool double_has_flushed_while_tracing(void)
{
    return records_kernels && was_recording_at_flush;
}

/* The recorder needs these to exist; no test depends on their answers. */
#define UNUSED(name, ...)                                                                          \
    CUptiResult name(__VA_ARGS__)                                                                  \
    {                                                                                              \
        return CUPTI_ERROR_NOT_SUPPORTED;                                                          \
    }
UNUSED(cuptiUnsubscribe, CUpti_SubscriberHandle subscriber)
UNUSED(cuptiGetResultString, CUptiResult result, const char **str)
UNUSED(cuptiGetStreamIdEx, CUcontext context, CUstream stream, uint8_t perThreadStream,
       uint32_t *id)
UNUSED(cuptiGetDeviceId, CUcontext context, uint32_t *id)
UNUSED(cuptiGetGraphNodeId, CUgraphNode node, uint64_t *id)
UNUSED(cuptiActivitySetAttribute, CUpti_ActivityAttribute attribute, size_t *valueSize, void *value)
UNUSED(cuptiActivityGetNumDroppedRecords, CUcontext context, uint32_t stream, size_t *dropped)
