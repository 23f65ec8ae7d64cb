/* driver_api.h: the driver functions that the recorder calls, from the program's own copy. */
#pragma once

#include "base/error.h"
#include "recorder/cuda/cupti_api.h"
#include "schema/measurement_values.h"

/* clang-format off */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuCtxSynchronize) X(cuCtxGetDevice)                   \
    X(cuDeviceGetAttribute) X(cuDeviceGetUuid) X(cuMemGetInfo) X(cuMemAlloc) X(cuMemFree)          \
    X(cuModuleLoadData) X(cuModuleGetFunction) X(cuKernelGetFunction) X(cuFuncGetAttribute)        \
    X(cuFuncGetName) X(cuFuncGetParamInfo) X(cuLaunchKernelEx) X(cuPointerGetAttribute)            \
    X(cuMemcpyAsync) X(cuMemcpy3DAsync) X(cuMemsetD2D8Async) X(cuMemsetD2D16Async)                 \
    X(cuMemsetD2D32Async) X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery)      \
    X(cuEventSynchronize) X(cuStreamWaitEvent) X(cuStreamSynchronize) X(cuGraphLaunch)             \
    X(cuGraphClone) X(cuGraphDestroy) X(cuGraphGetNodes) X(cuGraphNodeGetType)                     \
    X(cuGraphNodeGetDependencies_v2) X(cuGraphNodeFindInClone) X(cuGraphKernelNodeGetParams)       \
    X(cuGraphKernelNodeSetParams) X(cuGraphKernelNodeGetAttribute) X(cuGraphMemcpyNodeGetParams)   \
    X(cuGraphMemsetNodeGetParams) X(cuGraphChildGraphNodeGetGraph) X(cuGetErrorName)
/* clang-format on */

/* One that the driver lacks gives CUDA_ERROR_NOT_SUPPORTED. */
struct driver_api {
#define DECLARE(name) __typeof__(name) *name;
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
};

extern struct driver_api driver;

void driver_api_load(void);
/* After that, for one that the oldest supported cuda.h does not declare. */
void *driver_function(const char *name);

/* Why something could not be measured. */
struct refusal {
    enum counters_absence absence;
    char text[1024];
};

/* Both return false when they have filled in the refusal. */
bool refuse(struct refusal *refusal, enum counters_absence absence, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool driver_did(CUresult result, const char *what, struct refusal *refusal);
bool driver_finish_earlier_work(struct refusal *refusal);

/* A library that comes with CUPTI, from its folder if it is there; or NULL. */
void *cupti_sibling(const char *name);
