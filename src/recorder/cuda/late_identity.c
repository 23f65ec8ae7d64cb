/* A worker often sets RANK itself, just before it starts CUDA. */
#include "recorder/cuda/extension.h"
#include "recorder/os_calls.h"

static bool identify(void)
{
    os_calls_identify_again();
    return false;
}

CUDA_EXTENSION(late_identity) = { .start = identify };
