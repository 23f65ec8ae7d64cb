/* The driver, and CUPTI's callbacks and records. A kernel named "stuck" takes a minute. */
#include "double.h"

#include "wire/ticks.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define CONTEXT ((CUcontext)1)

static const char *const call_names[] = {
    NULL,           "cuLaunchKernel",  "cuProfilerStart", "cuProfilerStop",
    "cuLaunchGrid", "cuMemcpyHtoD_v2", "cuMemFree_v2",    "cuGraphInstantiateWithFlags",
    "cuGraphLaunch"
};
enum call {
    LAUNCH = 1,
    START,
    STOP,
    LAUNCH_GRID,
    COPY,
    FREE,
    INSTANTIATE,
    LAUNCH_GRAPH,
    CALL_COUNT
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc subscribed;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_ActivityKernel9 *records;
static size_t record_count, buffer_bytes;
static _Atomic uint32_t correlation;
static bool is_tracing, is_stuck;
_Atomic bool double_awaits_host;

static void call_back(enum call id, CUpti_ApiCallbackSite site, const void *given, const char *name)
{
    uint32_t number = atomic_fetch_add(&correlation, site == CUPTI_API_ENTER);
    CUpti_CallbackData data = { site,  call_names[id],
                                given, &(int){ 0 },
                                name,  CONTEXT,
                                1,     .correlationId = number + (site == CUPTI_API_ENTER) };
    if (subscribed)
        subscribed(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

static CUresult call_plainly(enum call id)
{
    call_back(id, CUPTI_API_ENTER, NULL, NULL);
    call_back(id, CUPTI_API_EXIT, NULL, NULL);
    return CUDA_SUCCESS;
}

static void trace(const cuLaunchKernel_params *given)
{
    static uint64_t idle_from;
    uint64_t now = clock_now(CLOCK_REALTIME), start = now > idle_from ? now : idle_from;
    idle_from = start + UINT64_C(1000) * given->sharedMemBytes;
    pthread_mutex_lock(&lock);
    if (!records)
        request((uint8_t **)&records, &buffer_bytes, &(size_t){ 0 });
    if ((record_count + 1) * sizeof *records > buffer_bytes)
        abort();
    records[record_count] = (CUpti_ActivityKernel9){
        .start = start,
        .end = idle_from,
        .contextId = 1,
        .correlationId = correlation,
        .gridX = (int)given->gridDimX,
        .gridY = 1,
        .gridZ = 1,
        .blockX = (int)given->blockDimX,
        .blockY = 1,
        .blockZ = 1,
        .registersPerThread = 64,
        .name = (const char *)given->f,
    };
    __atomic_store_n((uint32_t *)&records[record_count++], CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                     __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    cuLaunchKernel_params given = { f, gridDimX, 1, 1, blockDimX, 1, 1, sharedMemBytes, hStream };
    call_back(LAUNCH, CUPTI_API_ENTER, &given, (const char *)f);
    is_stuck = strcmp((const char *)f, "stuck") == 0;
    double_count(sharedMemBytes);
    double_memory.kernels_run++;
    if (is_tracing)
        trace(&given);
    call_back(LAUNCH, CUPTI_API_EXIT, &given, (const char *)f);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra)
{
    double_count(config->sharedMemBytes);
    double_memory.kernels_run++;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
{
    cuMemcpyHtoD_v2_params given = { dstDevice, srcHost, ByteCount };
    call_back(COPY, CUPTI_API_ENTER, &given, NULL);
    memcpy((void *)dstDevice, srcHost, ByteCount);
    call_back(COPY, CUPTI_API_EXIT, &given, NULL);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    cuGraphInstantiateWithFlags_params given = { phGraphExec, hGraph, flags };
    call_back(INSTANTIATE, CUPTI_API_ENTER, &given, NULL);
    *phGraphExec = (CUgraphExec)hGraph;
    call_back(INSTANTIATE, CUPTI_API_EXIT, &given, NULL);
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    cuGraphLaunch_params given = { hGraphExec, hStream };
    call_back(LAUNCH_GRAPH, CUPTI_API_ENTER, &given, NULL);
    double_count(1);
    ++*(int *)hGraphExec;
    call_back(LAUNCH_GRAPH, CUPTI_API_EXIT, &given, NULL);
    return CUDA_SUCCESS;
}

static void await_gpu(void)
{
    for (int waited = 0; (is_stuck || double_awaits_host) && waited < 60000; waited++)
        usleep(1000);
}

CUresult cuInit(unsigned Flags)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    int (*inject)(void) = path ? dlsym(dlopen(path, RTLD_LAZY), "InitializeInjection") : NULL;
    return !inject || inject() ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    pthread_mutex_lock(&lock);
    if (records)
        complete(NULL, 0, (uint8_t *)records, buffer_bytes, record_count * sizeof *records);
    records = NULL;
    record_count = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    *record = (CUpti_Activity *)(*record ? (uint8_t *)*record + sizeof *records : buffer);
    return (uint8_t *)*record < buffer + validBufferSizeBytes ? CUPTI_SUCCESS
                                                              : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    *name = domain == CUPTI_CB_DOMAIN_DRIVER_API && cbid < CALL_COUNT ? call_names[cbid] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

/* The label gives the symbol its name, apart from the headers' longer declaration. */
#define SUCCEEDS(name, effect, ...)                                                                \
    int double_##name(__VA_ARGS__) __asm__(#name);                                                 \
    int double_##name(__VA_ARGS__)                                                                 \
    {                                                                                              \
        effect;                                                                                    \
        return 0;                                                                                  \
    }

/* clang-format off */
SUCCEEDS(cuProfilerStart, call_plainly(START), void)
SUCCEEDS(cuProfilerStop, call_plainly(STOP), void)
SUCCEEDS(cuLaunchGrid, call_plainly(LAUNCH_GRID), void)
SUCCEEDS(cuMemFree_v2, call_plainly(FREE), void)
SUCCEEDS(cuGraphClone, *copy = graph, void **copy, void *graph)
SUCCEEDS(cuGraphGetNodes, *count = 1; if (nodes) *nodes = graph, void *graph, void **nodes, size_t *count)
SUCCEEDS(cuGraphNodeGetDependencies_v2, , void)
SUCCEEDS(cuGraphNodeGetType, *type = CU_GRAPH_NODE_TYPE_MEMCPY, void *node, int *type)
SUCCEEDS(cuGraphMemcpyNodeGetParams, copy->dstMemoryType = CU_MEMORYTYPE_HOST, void *node, CUDA_MEMCPY3D *copy)
SUCCEEDS(cuCtxSynchronize, await_gpu(), void)
SUCCEEDS(cuCtxPushCurrent_v2, , void)
SUCCEEDS(cuCtxPopCurrent_v2, , void)
SUCCEEDS(cuCtxSetCurrent, , void)
SUCCEEDS(cuDevicePrimaryCtxRetain, , void)
SUCCEEDS(cuModuleLoadData, , void)
SUCCEEDS(cuModuleGetFunction, *kernel = name, const char **kernel, void *module, const char *name)
SUCCEEDS(cuFuncGetAttribute, *value = 64 * (which == CU_FUNC_ATTRIBUTE_NUM_REGS), int *value, int which)
SUCCEEDS(cuMemGetInfo_v2, *spare = *total = (size_t)1 << 34, size_t *spare, size_t *total)
SUCCEEDS(cuDriverGetVersion, *version = 13000, int *version)
SUCCEEDS(cuDeviceGetCount, *count = 1, int *count)
SUCCEEDS(cuDeviceGet, *device = 0, int *device)
SUCCEEDS(cuDeviceGetName, *name = 'G', char *name)
SUCCEEDS(cuDeviceGetAttribute, *value = 9, int *value)
SUCCEEDS(cuDeviceTotalMem_v2, , void)
SUCCEEDS(cuptiGetVersion, *version = 130001, uint32_t *version)
SUCCEEDS(cuptiSubscribe, subscribed = callback, void *handle, CUpti_CallbackFunc callback)
SUCCEEDS(cuptiActivityEnable, is_tracing |= kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, int kind)
SUCCEEDS(cuptiActivityRegisterCallbacks, request = asks; complete = ends, CUpti_BuffersCallbackRequestFunc asks, CUpti_BuffersCallbackCompleteFunc ends)
SUCCEEDS(cuptiGetStreamIdEx, *id = (uintptr_t)stream, void *context, void *stream, uint8_t is_own, uint32_t *id)
SUCCEEDS(cuptiGetDeviceId, *id = 0, void *context, uint32_t *id)
SUCCEEDS(cuptiGetResultString, *text = "a planned failure", int result, const char **text)
SUCCEEDS(cuptiActivityGetNumDroppedRecords, *count = 0, void *context, uint32_t stream, size_t *count)
SUCCEEDS(cuptiEnableCallback, , void)
SUCCEEDS(cuptiUnsubscribe, , void)
SUCCEEDS(cuptiActivityDisable, , void)
SUCCEEDS(cuptiActivityEnableAndDump, , void)
SUCCEEDS(cuptiGetGraphNodeId, , void)
SUCCEEDS(cuptiActivitySetAttribute, , void)
SUCCEEDS(cuptiFinalize, , void)
/* clang-format on */
