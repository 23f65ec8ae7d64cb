#include "recorder/counters/driver_api.h"

#include "gpu/driver.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct driver_api driver;
static void *driver_library;

static CUresult lacking(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

void *driver_function(const char *name)
{
    void *function = driver_library ? dlsym(driver_library, name) : NULL;
    return function ? function : (void *)lacking;
}

void driver_api_load(void)
{
    driver_library = dlopen(DRIVER_LIBRARY, RTLD_LAZY);
    /* cuda.h renames each function to the version that it declares. */
#define SPELLING(name) #name
#define LOAD(name) driver.name = driver_function(SPELLING(name));
    DRIVER_FUNCTIONS(LOAD)
#undef LOAD
}

bool refuse(struct refusal *refusal, enum counters_absence absence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal->text, sizeof refusal->text, format, arguments);
    va_end(arguments);
    refusal->absence = absence;
    return false;
}

bool driver_did(CUresult result, const char *what, struct refusal *refusal)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = NULL;
    driver.cuGetErrorName(result, &name);
    return refuse(refusal, ABSENCE_FAILED, "the driver could not %s (%s)", what,
                  name ? name : "an unknown error");
}

void *cupti_sibling(const char *name)
{
    char path[PATH_MAX];
    const char *own = cupti.library.path, *slash = strrchr(own, '/');
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - own) : 0, own, name);
    void *library = dlopen(path, RTLD_LAZY);
    return library ? library : dlopen(name, RTLD_LAZY);
}

bool driver_finish_earlier_work(struct refusal *refusal)
{
    return driver_did(driver.cuCtxSynchronize(), "finish the program's earlier work", refusal);
}
