/* A stand-in for the CUDA driver, with one Volta GPU. DOUBLE_INIT is an error for cuInit to give,
 * and with DOUBLE_BUSY set, no event is ever reached. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOT_READY 600

int cuInit(unsigned flags)
{
    const char *failure = getenv("DOUBLE_INIT");
    return failure ? (int)strtol(failure, NULL, 10) : (int)flags;
}

int cuDriverGetVersion(int *version)
{
    *version = 12040;
    return 0;
}

int cuGetErrorName(int error, const char **name)
{
    *name = error == 100 ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_OTHER";
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    return *device = ordinal;
}

int cuDeviceGetName(char *name, int bytes, int device)
{
    snprintf(name, bytes, "Pretend V100");
    return device;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == 75 ? 7 : 0;
    return device;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = 16000000000;
    return device;
}

int cuEventCreate(void **event, unsigned flags)
{
    (void)flags;
    *event = event;
    return 0;
}

int cuEventDestroy_v2(void *event)
{
    return !event;
}

/* Slow, so that a capture can be made to begin meanwhile. */
int cuCtxRecordEvent(void *context, void *event)
{
    (void)context;
    usleep(200000);
    return !event;
}

int cuEventQuery(void *event)
{
    return getenv("DOUBLE_BUSY") ? NOT_READY : !event;
}
