/* idleness.h: whether all of a context's streams have run dry, found without waiting for them. */
#pragma once

#include "recorder/cuda/cupti_api.h"

void idleness_prepare(void);
/* For the current context. False too if the driver cannot say, as before CUDA 12.5. It must not
 * be asked during a stream capture, which it would spoil. */
bool idleness_is_certain(CUcontext context);
