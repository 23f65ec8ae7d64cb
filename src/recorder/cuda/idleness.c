#include "recorder/cuda/idleness.h"

#include "recorder/counters/driver_api.h"
#include "wire/ticks.h"

#define LONGEST_ANSWER (200 * MICROSECOND)

static CUresult (*record_all_streams)(CUcontext context, CUevent event);

void idleness_prepare(void)
{
    driver_api_load();
    record_all_streams = driver_function("cuCtxRecordEvent");
}

bool idleness_is_certain(CUcontext context)
{
    CUevent event;
    if (driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING))
        return false;
    bool is_idle = false;
    if (record_all_streams(context, event) == CUDA_SUCCESS)
        for (int64_t end = clock_now(CLOCK_MONOTONIC) + LONGEST_ANSWER;
             !is_idle && clock_now(CLOCK_MONOTONIC) < end;)
            is_idle = driver.cuEventQuery(event) == CUDA_SUCCESS;
    driver.cuEventDestroy(event);
    return is_idle;
}
