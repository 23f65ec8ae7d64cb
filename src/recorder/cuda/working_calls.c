#include "recorder/cuda/working_calls.h"

#include <string.h>

static const char *const working_words[] = {
    "Launch",         "Memcpy",      "Memset",    "Synchronize",  "Alloc",       "Malloc",
    "Free",           "EventRecord", "WaitEvent", "Prefetch",     "Instantiate", "ModuleLoad",
    "LibraryLoad",    "Create",      "Destroy",   "BeginCapture", "EndCapture",  "HostRegister",
    "HostUnregister", "MemMap",      "MemUnmap",  "MemRelease",   "MemAdvise",   "TrimTo",
    "ExecUpdate",     "GraphUpload", "WaitValue", "WriteValue",   "AddCallback", "Reset",
    "ProfilerSt",     NULL,
};
static const char *const idle_words[] = { "Get", "ChannelDesc", NULL };

static bool mentions(const char *name, const char *const *words)
{
    while (*words && !strstr(name, *words))
        words++;
    return *words;
}

bool call_does_work(const char *name)
{
    return mentions(name, working_words) && !mentions(name, idle_words);
}

bool call_waits(const char *name)
{
    return strstr(name, "Synchronize");
}

bool call_waits_for_all_streams(const char *name)
{
    static const char *const words[] = { "DeviceSynchronize", "CtxSynchronize", NULL };
    return mentions(name, words);
}

bool call_makes_or_runs_graph(const char *name)
{
    static const char *const words[] = { "GraphLaunch", "GraphInstantiate", "BeginCapture", NULL };
    return mentions(name, words);
}

bool call_handles_contexts_or_modules(const char *name)
{
    static const char *const words[] = { "CtxCreate", "CtxDestroy", "CtxDetach", "PrimaryCtxRe",
                                         "cuModule",  "cuLibrary",  NULL };
    return mentions(name, words);
}

bool call_copies_or_fills(const char *name)
{
    static const char *const words[] = { "cuMemcpy", "cuMemset", NULL };
    return mentions(name, words);
}

bool call_may_load_lazily(const char *name)
{
    static const char *const words[] = { "Launch", "Func", "Kernel", "Occupancy", "Graph", NULL };
    return mentions(name, words) && !strstr(name, "GetName");
}
