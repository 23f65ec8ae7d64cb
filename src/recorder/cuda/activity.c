#include "recorder/cuda/activity.h"

#include "gpu/uuid.h"
#include "recorder/emit.h"
#include "recorder/guest.h"

#include <string.h>

/* The first cuptiGetVersion with each later field. */
#define WITH_GREEN_CONTEXTS 22
#define WITH_COPY_COUNT 26

#define WORK_OF(type, name)                                                                        \
    (struct gpu_work)                                                                              \
    {                                                                                              \
        ((const type *)record)->start, ((const type *)record)->end,                                \
            ((const type *)record)->deviceId, ((const type *)record)->streamId,                    \
            cupti_correlation(((const type *)record)->correlationId), name                         \
    }

bool activity_as_work(CUpti_ActivityKind kind, const void *record, struct gpu_work *work)
{
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        *work = WORK_OF(CUpti_ActivityKernel9, ((const CUpti_ActivityKernel9 *)record)->name);
    else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        *work = WORK_OF(CUpti_ActivityMemcpy5, NULL);
    else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        *work = WORK_OF(CUpti_ActivityMemcpyPtoP4, NULL);
    else if (kind == CUPTI_ACTIVITY_KIND_MEMSET)
        *work = WORK_OF(CUpti_ActivityMemset4, NULL);
    else if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE)
        *work = WORK_OF(CUpti_ActivityGraphTrace, NULL);
    else
        return false;
    return true;
}

/* A field added after the oldest headers that we build with, so it is found by its place. */
static uint64_t field_after(const void *record, size_t known_bytes, size_t offset, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, (const char *)record + known_bytes + offset, bytes);
    return value;
}

static int64_t memory_kind_of(uint32_t kind)
{
    return kind && kind <= MEMORY_UNKNOWN ? kind - 1 : MEMORY_UNKNOWN;
}

#define WORK_COLUMNS(record)                                                                       \
    .start = (record)->start, .end = (record)->end, .device = (record)->deviceId,                  \
    .lane = (record)->streamId, .correlation = cupti_correlation((record)->correlationId),         \
    .context = (record)->contextId, .graph = (record)->graphId

#define COPY_COLUMNS(record)                                                                       \
    WORK_COLUMNS(record),                                                                          \
        .flags = (record)->flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC ? EVENT_ASYNC : 0,             \
        .graph_node = (record)->graphNodeId, .bytes = (record)->bytes, .kind = (record)->copyKind, \
        .source_kind = memory_kind_of((record)->srcKind),                                          \
        .target_kind = memory_kind_of((record)->dstKind)

static void emit_kernel(const CUpti_ActivityKernel9 *kernel)
{
    struct kernel_row row = {
        WORK_COLUMNS(kernel),
        .graph_node = kernel->graphNodeId,
        .mangled_name = TEXT(kernel->name),
        .grid_x = kernel->gridX,
        .grid_y = kernel->gridY,
        .grid_z = kernel->gridZ,
        .block_x = kernel->blockX,
        .block_y = kernel->blockY,
        .block_z = kernel->blockZ,
        .cluster_x = kernel->clusterX,
        .cluster_y = kernel->clusterY,
        .cluster_z = kernel->clusterZ,
        .registers = kernel->registersPerThread,
        .static_shared = kernel->staticSharedMemory,
        .dynamic_shared = kernel->dynamicSharedMemory,
        .shared_executed = kernel->sharedMemoryExecuted,
        .shared_limit_config = kernel->shmemLimitConfig,
        .local_per_thread = kernel->localMemoryPerThread,
        .local_total = kernel->localMemoryTotal_v2,
        .launch_type = kernel->launchType + 1,
        .cache_config = kernel->cacheConfig.config.executed,
        .grid_id = kernel->gridId,
    };
    emit_row(TABLE_KERNELS, ROW_CUPTI_TIMES, &row.event);
}

static void emit_copy(const CUpti_ActivityMemcpy5 *copy)
{
    struct copy_row row = { COPY_COLUMNS(copy), .copy_count = 1 };
    if (cupti.library.version >= WITH_COPY_COUNT)
        row.copy_count = field_after(copy, sizeof *copy, 0, sizeof(uint64_t));
    emit_row(TABLE_COPIES, ROW_CUPTI_TIMES, &row.event);
}

static void emit_peer_copy(const CUpti_ActivityMemcpyPtoP4 *copy)
{
    struct copy_row row = { COPY_COLUMNS(copy),
                            .source_device = copy->srcDeviceId,
                            .source_context = copy->srcContextId,
                            .target_device = copy->dstDeviceId,
                            .target_context = copy->dstContextId,
                            .copy_count = 1 };
    emit_row(TABLE_COPIES, ROW_CUPTI_TIMES, &row.event);
}

static void emit_memset(const CUpti_ActivityMemset4 *fill)
{
    struct memset_row row = {
        WORK_COLUMNS(fill),
        .flags = fill->flags & CUPTI_ACTIVITY_FLAG_MEMSET_ASYNC ? EVENT_ASYNC : 0,
        .graph_node = fill->graphNodeId,
        .bytes = fill->bytes,
        .value = fill->value,
        .memory_kind = memory_kind_of(fill->memoryKind),
    };
    emit_row(TABLE_MEMSETS, ROW_CUPTI_TIMES, &row.event);
}

static void emit_graph_run(const CUpti_ActivityGraphTrace *run)
{
    struct graph_run_row row = { WORK_COLUMNS(run), .graph_exec = run->graphId };
    emit_row(TABLE_GRAPH_RUNS, ROW_CUPTI_TIMES, &row.event);
}

static void emit_allocation(const CUpti_ActivityMemory3 *memory)
{
    /* Migrations are tied to managed allocations whether or not the rest were asked for. */
    if (!guest_records(RECORD_MEMORY) && memory->memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_MANAGED &&
        memory->memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC)
        return;
    bool is_local =
        memory->memoryPoolConfig.memoryPoolType == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL;
    struct allocation_row row = {
        .start = memory->timestamp,
        .end = memory->timestamp,
        .device = (int32_t)memory->deviceId,
        .lane = memory->isAsync ? (int64_t)memory->streamId : NO_STREAM,
        .correlation = cupti_correlation(memory->correlationId),
        .name = TEXT(memory->name),
        .flags = memory->isAsync ? EVENT_ASYNC : 0,
        .context = (int32_t)memory->contextId,
        .address = memory->address,
        .bytes = memory->bytes,
        .memory_kind = memory_kind_of(memory->memoryKind),
        .released = memory->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE,
        .pool = memory->memoryPoolConfig.address,
        .pool_type = memory->memoryPoolConfig.memoryPoolType,
        .pool_bytes = is_local ? memory->memoryPoolConfig.pool.size : 0,
        .pool_used_bytes = is_local ? memory->memoryPoolConfig.utilizedSize : 0,
        .pool_release_threshold = is_local ? memory->memoryPoolConfig.releaseThreshold : 0,
    };
    emit_row(TABLE_ALLOCATIONS, ROW_CUPTI_TIMES, &row.event);
}

static void emit_pool(const CUpti_ActivityMemoryPool2 *pool)
{
    struct pool_row row = {
        .start = pool->timestamp,
        .end = pool->timestamp,
        .device = pool->deviceId,
        .correlation = cupti_correlation(pool->correlationId),
        .address = pool->address,
        .operation = pool->memoryPoolOperationType,
        .pool_type = pool->memoryPoolType,
        .bytes = pool->size,
        .used_bytes = pool->utilizedSize,
        .release_threshold = pool->releaseThreshold,
        .min_bytes_to_keep = pool->minBytesToKeep,
    };
    emit_row(TABLE_POOLS, ROW_CUPTI_TIMES, &row.event);
}

static void emit_device(const CUpti_ActivityDevice4 *device)
{
    if (!device->isCudaVisible)
        return;
    char uuid[UUID_TEXT_BYTES];
    uuid_format(uuid, device->isMigEnabled ? device->migUuid.bytes : device->uuid.bytes);
    struct device_row row = {
        .device = device->id,
        .name = TEXT(device->name),
        .gpu = device->id,
        .uuid = TEXT(uuid),
        .compute_major = device->computeCapabilityMajor,
        .compute_minor = device->computeCapabilityMinor,
        .sm_count = device->numMultiprocessors,
        .clock_hz = device->coreClockRate * INT64_C(1000),
        .memory_bytes = device->globalMemorySize,
        .memory_bytes_per_second = device->globalMemoryBandwidth * 1000,
        .l2_bytes = device->l2CacheSize,
        .constant_bytes = device->constantMemorySize,
        .copy_engines = device->numMemcpyEngines,
        .threads_per_warp = device->numThreadsPerWarp,
        .max_warps_per_sm = device->maxWarpsPerMultiprocessor,
        .max_blocks_per_sm = device->maxBlocksPerMultiprocessor,
        .max_threads_per_block = device->maxThreadsPerBlock,
        .max_registers_per_block = device->maxRegistersPerBlock,
        .max_registers_per_sm = device->maxRegistersPerMultiprocessor,
        .max_shared_per_block = device->maxSharedMemoryPerBlock,
        .max_shared_per_sm = device->maxSharedMemoryPerMultiprocessor,
        .max_block_x = device->maxBlockDimX,
        .max_block_y = device->maxBlockDimY,
        .max_block_z = device->maxBlockDimZ,
        .max_grid_x = device->maxGridDimX,
        .max_grid_y = device->maxGridDimY,
        .max_grid_z = device->maxGridDimZ,
    };
    emit_row(TABLE_DEVICES, ROW_TIMELESS, &row.event);
}

static void emit_context(const CUpti_ActivityContext *context)
{
    struct context_row row = { .device = context->deviceId,
                               .context = context->contextId,
                               .null_stream = context->nullStreamId };
    if (cupti.library.version >= WITH_GREEN_CONTEXTS &&
        field_after(context, sizeof *context, 4, 1)) {
        row.parent_context = field_after(context, sizeof *context, 0, sizeof(uint32_t));
        row.is_green = true;
    }
    emit_row(TABLE_CONTEXTS, ROW_TIMELESS, &row.event);
}

static void emit_stream(const CUpti_ActivityStream *stream)
{
    struct stream_row row = { .lane = stream->streamId,
                              .context = stream->contextId,
                              .kind = stream->flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK,
                              .priority = (int32_t)stream->priority };
    emit_row(TABLE_STREAMS, ROW_TIMELESS, &row.event);
}

void activity_emit(const CUpti_Activity *record)
{
    const void *fields = record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return emit_kernel(fields);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return emit_copy(fields);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return emit_peer_copy(fields);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return emit_memset(fields);
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        return emit_graph_run(fields);
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        return emit_allocation(fields);
    case CUPTI_ACTIVITY_KIND_MEMORY_POOL:
        return emit_pool(fields);
    case CUPTI_ACTIVITY_KIND_DEVICE:
        return emit_device(fields);
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        return emit_context(fields);
    case CUPTI_ACTIVITY_KIND_STREAM:
        return emit_stream(fields);
    default:
        return;
    }
}
