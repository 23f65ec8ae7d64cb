/* Records unified memory's migrations and page faults. Watching costs a thread and slower flushes,
 * so unless faults were asked for, it begins at the first managed allocation. */
#include "recorder/cuda/attachment.h"
#include "recorder/cuda/callbacks.h"
#include "recorder/cuda/extension.h"
#include "recorder/cuda/hazards.h"
#include "recorder/emit.h"
#include "recorder/stacks/backtrace.h"
#include "wire/gpu_watch.h"

#include <dlfcn.h>
#include <stdatomic.h>

#define COUNTER(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##name

static const struct {
    CUpti_ActivityUnifiedMemoryCounterKind kind;
    enum gpu_watch watch;
} counters[] = {
    { COUNTER(BYTES_TRANSFER_HTOD), WATCH_MIGRATIONS },
    { COUNTER(BYTES_TRANSFER_DTOH), WATCH_MIGRATIONS },
    { COUNTER(BYTES_TRANSFER_DTOD), WATCH_MIGRATIONS },
    { COUNTER(CPU_PAGE_FAULT_COUNT), WATCH_CPU_FAULTS },
    { COUNTER(GPU_PAGE_FAULT), WATCH_GPU_FAULTS },
};

static unsigned wanted;
static __typeof__(cuptiActivityConfigureUnifiedMemoryCounter) *configure;
static atomic_bool has_tried;

static CUptiResult enable_counters(void)
{
    CUpti_ActivityUnifiedMemoryCounterConfig configs[sizeof counters / sizeof *counters];
    uint32_t count = 0;
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++)
        if (wanted & counters[i].watch)
            configs[count++] = (CUpti_ActivityUnifiedMemoryCounterConfig){
                CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, counters[i].kind,
                0, true
            };
    attachment_keep("unified memory is being watched");
    CUptiResult result = configure(configs, count);
    return result ? result : cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

static void conclude(CUptiResult result)
{
    if (result == CUPTI_SUCCESS)
        cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_MEMORY2);
    else
        emit_note(SEVERITY_WARNING,
                  "unified memory's migrations and faults were not recorded: CUPTI refused with "
                  "%s; %s",
                  cupti_describe(result),
                  result == CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED_ON_NON_P2P_DEVICES
                      ? "leave only GPUs with peer access to each other in CUDA_VISIBLE_DEVICES"
                      : "they need x86-64 Linux, and a GPU that is not virtual");
}

static bool start(void)
{
    wanted = gpu_watch_wanted();
    configure = dlsym(cupti.library.handle, "cuptiActivityConfigureUnifiedMemoryCounter");
    if (!(wanted & WATCH_MIGRATIONS) || !configure)
        return false;
    if (!has_tried && !(wanted & (WATCH_CPU_FAULTS | WATCH_GPU_FAULTS))) {
        callbacks_turn_on(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged);
        return true;
    }
    CUptiResult result = enable_counters();
    has_tried = result != CUPTI_ERROR_NOT_READY;
    if (has_tried)
        conclude(result);
    else
        callbacks_turn_on(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
    return true;
}

static void enable_once(void)
{
    if (!has_tried)
        conclude(enable_counters());
    has_tried = true;
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    bool is_time = domain == CUPTI_CB_DOMAIN_RESOURCE
                       ? id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED &&
                             wanted & (WATCH_CPU_FAULTS | WATCH_GPU_FAULTS)
                       : domain == CUPTI_CB_DOMAIN_DRIVER_API &&
                             id == CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged &&
                             ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER;
    if (is_time && !has_tried && !hazards_run_enabling(SWITCH_OTHER_KINDS, enable_once))
        emit_loss(1,
                  "managed allocations came while CUPTI could not be switched, so migrations are "
                  "missing until the next; --cuda-um-gpu-page-faults=true watches from the start");
}

static void emit_migration(const CUpti_ActivityUnifiedMemoryCounter2 *record, enum copy_kind kind)
{
    struct copy_row row = {
        .start = record->start,
        .end = record->end,
        .device = kind == COPY_UNIFIED_DEVICE_TO_HOST ? record->srcId : record->dstId,
        .bytes = record->value,
        .kind = kind,
        .source_kind = MEMORY_MANAGED,
        .target_kind = MEMORY_MANAGED,
        .address = record->address,
        .migration_cause = record->flags,
    };
    if (kind == COPY_UNIFIED_DEVICE_TO_DEVICE) {
        row.source_device = record->srcId;
        row.target_device = record->dstId;
    }
    if (record->start && record->end >= record->start)
        emit_row(TABLE_COPIES, ROW_CUPTI_TIMES, &row.event);
    else
        emit_loss(1, "migrations are left out because CUPTI gave them no times");
}

static void emit_fault(const CUpti_ActivityUnifiedMemoryCounter2 *record, bool on_gpu)
{
    struct page_fault_row row = {
        .start = record->start,
        .end = on_gpu && record->end > record->start ? record->end : record->start,
        .device = on_gpu ? record->srcId : 0,
        .on_gpu = on_gpu,
        .address = record->address,
        .count = on_gpu ? record->value : 1,
        .access = record->flags,
        .instruction = on_gpu ? 0 : record->value,
    };
    if (row.instruction)
        backtrace_send_address(row.instruction);
    emit_row(TABLE_PAGE_FAULTS, ROW_CUPTI_TIMES, &row.event);
}

static void take_record(const CUpti_Activity *activity)
{
    const CUpti_ActivityUnifiedMemoryCounter2 *record = (const void *)activity;
    if (activity->kind != CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER)
        return;
    switch (record->counterKind) {
    case COUNTER(BYTES_TRANSFER_HTOD):
        return emit_migration(record, COPY_UNIFIED_HOST_TO_DEVICE);
    case COUNTER(BYTES_TRANSFER_DTOH):
        return emit_migration(record, COPY_UNIFIED_DEVICE_TO_HOST);
    case COUNTER(BYTES_TRANSFER_DTOD):
        return emit_migration(record, COPY_UNIFIED_DEVICE_TO_DEVICE);
    case COUNTER(CPU_PAGE_FAULT_COUNT):
        return emit_fault(record, false);
    case COUNTER(GPU_PAGE_FAULT):
        return emit_fault(record, true);
    default:
        return;
    }
}

CUDA_EXTENSION(unified_memory) = { start, on_callback, take_record };
