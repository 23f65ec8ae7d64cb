/* Records when this process's contexts gain and lose the GPU. */
#include "recorder/cuda/attachment.h"
#include "recorder/cuda/extension.h"
#include "recorder/cuda/switch_record.h"
#include "recorder/emit.h"
#include "wire/gpu_watch.h"

#define NOT_RECORDED "GPU context switches were not recorded: "

static bool start(void)
{
    if (!(gpu_watch_wanted() & WATCH_SWITCHES))
        return false;
    if (cupti.library.version < FIRST_CUPTI_WITH_SWITCHES) {
        emit_note(SEVERITY_WARNING,
                  NOT_RECORDED "they need CUPTI 13.1 or later, and this is %s; install "
                               "conda-forge's cuda-cupti and name its folder with --cupti",
                  cupti.library.release);
        return false;
    }
    CUptiResult result = cupti.ActivityEnable((CUpti_ActivityKind)SWITCH_RECORD_KIND);
    if (result != CUPTI_SUCCESS) {
        emit_note(SEVERITY_WARNING,
                  NOT_RECORDED "CUPTI refused with %s; they need a whole GPU, without MIG or vGPU",
                  cupti_describe(result));
        return false;
    }
    attachment_keep("--gpuctxsw needs it");
    struct gpu_turn_row row = { .pid = SWITCHES_BEGIN };
    emit_row(TABLE_GPU_TURNS, ROW_TIMELESS, &row.event);
    return true;
}

static void take_record(const CUpti_Activity *record)
{
    const struct switch_record *it = (const void *)record;
    if (it->kind != SWITCH_RECORD_KIND || !it->time ||
        (it->operation != OPERATION_START && it->operation != OPERATION_END))
        return;
    struct gpu_turn_row row = { .start = it->time,
                                .end = it->time,
                                .lane = it->context,
                                .pid =
                                    it->operation == OPERATION_START ? SWITCHED_IN : SWITCHED_OUT };
    emit_row(TABLE_GPU_TURNS, ROW_CUPTI_TIMES, &row.event);
}

CUDA_EXTENSION(switches) = { .start = start, .activity = take_record };
