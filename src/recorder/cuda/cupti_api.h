/* cupti_api.h: the CUPTI functions that the recorder calls, looked up in the copy it chose. */
#pragma once

#include "gpu/cupti_library.h"

#include <cupti.h>

/* clang-format off */
#define CUPTI_FUNCTIONS(X)                                                                         \
    X(Subscribe) X(Unsubscribe) X(EnableCallback) X(GetCallbackName) X(GetResultString)            \
    X(GetStreamIdEx) X(GetDeviceId) X(GetGraphNodeId) X(ActivityEnable) X(ActivitySetAttribute)    \
    X(ActivityRegisterCallbacks) X(ActivityGetNextRecord) X(ActivityGetNumDroppedRecords)          \
    X(ActivityEnableAndDump) X(ActivityDisable) X(ActivityFlushAll) X(Finalize)
/* clang-format on */

struct cupti_api {
    struct cupti_library library;
    uint32_t correlation_base;
#define DECLARE(name) __typeof__(cupti##name) *name;
    CUPTI_FUNCTIONS(DECLARE)
#undef DECLARE
};

extern struct cupti_api cupti;

/* CUPTI counts from 1 each time that it attaches, whereas ours only rise. 0 is for none. */
static inline uint32_t cupti_correlation(uint32_t id)
{
    return id ? cupti.correlation_base + id : 0;
}

int cupti_api_load(struct error *err);
const char *cupti_describe(CUptiResult result);
