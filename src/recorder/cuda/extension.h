/* extension.h: a part of the recorder that shares its one subscription to CUPTI. A file adds one
 * with `CUDA_EXTENSION(name) = { ... };`. Any function but `start` may be NULL. */
#pragma once

#include "recorder/cuda/cupti_api.h"

struct cuda_extension {
    /* As CUDA starts. It reads its own settings and enables the callbacks and kinds that it needs.
     * Unless it returns true, the rest are never called. */
    bool (*start)(void);
    /* Every enabled callback, whoever enabled it. A call's are outside its recorded time. */
    void (*callback)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
    /* Every finished activity record, once, on any thread. */
    void (*activity)(const CUpti_Activity *record);
    /* As the process ends in good order, before the last flush; maybe in a signal handler. */
    void (*finish)(void);
};

#define CUDA_EXTENSION(name)                                                                       \
    static const struct cuda_extension name;                                                       \
    __attribute__((section("cuda_extensions"),                                                     \
                   used)) static const struct cuda_extension *name##_entry = &name;                \
    static const struct cuda_extension name

void extensions_start(void);
void extensions_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
void extensions_activity(const CUpti_Activity *record);
/* Once, and not in a forked child. */
void extensions_finish(void);
