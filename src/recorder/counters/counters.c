/* The CUDA extension behind `warpline kernels`: turns the program's calls into notices. */
#include "recorder/counters/graphs.h"
#include "recorder/counters/launches.h"
#include "recorder/counters/line.h"
#include "recorder/counters/orders.h"
#include "recorder/counters/script.h"
#include "recorder/counters/writers.h"
#include "recorder/cuda/callbacks.h"
#include "recorder/cuda/extension.h"
#include "recorder/cuda/working_calls.h"
#include "recorder/emit.h"
#include "recorder/guest.h"
#include "recorder/identity.h"
#include "recorder/nvtx_observer.h"
#include "wire/ticks.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define IDLE_PERIOD (100 * MILLISECOND)

enum role {
    ROLE_NONE,
    ROLE_WORK,
    ROLE_WRITE,
    ROLE_LAUNCH,
    ROLE_OBSOLETE_LAUNCH,
    ROLE_GRAPH,
    ROLE_BEGIN_CAPTURE,
    ROLE_END_CAPTURE,
    ROLE_START,
    ROLE_STOP,
    ROLE_END_PRIMARY_CONTEXT,
};

static const struct {
    const char *beginning;
    enum role role;
} roles_by_name[] = {
    { "cuLaunchKernel", ROLE_LAUNCH },
    { "cuLaunchCooperativeKernelMultiDevice", ROLE_OBSOLETE_LAUNCH },
    { "cuLaunchGrid", ROLE_OBSOLETE_LAUNCH },
    { "cuLaunchCooperativeKernel", ROLE_LAUNCH },
    { "cuGraphLaunch", ROLE_LAUNCH },
    { "cuGraphInstantiate", ROLE_GRAPH },
    { "cuGraphExec", ROLE_GRAPH },
    { "cuGraphNodeSetEnabled", ROLE_GRAPH },
    { "cuStreamBeginCapture", ROLE_BEGIN_CAPTURE },
    { "cuStreamEndCapture", ROLE_END_CAPTURE },
    { "cuProfilerStart", ROLE_START },
    { "cuProfilerStop", ROLE_STOP },
    { "cuDevicePrimaryCtxReset", ROLE_END_PRIMARY_CONTEXT },
    { NULL },
};

static uint8_t roles[MAX_CALL_ID];
/* Waiting for the GPU would spoil a capture, so nothing is measured during one. */
static _Atomic int captures;
static pid_t owner;

static enum role role_of(const char *name)
{
    if (strcmp(name, "cuLaunch") == 0)
        return ROLE_OBSOLETE_LAUNCH;
    for (size_t i = 0; roles_by_name[i].beginning; i++)
        if (strncmp(name, roles_by_name[i].beginning, strlen(roles_by_name[i].beginning)) == 0)
            return roles_by_name[i].role;
    return !call_does_work(name) ? ROLE_NONE : call_writes_memory(name) ? ROLE_WRITE : ROLE_WORK;
}

static void converse(struct notice notice, const char *text, const char *second)
{
    line_send_notice(notice, text, second);
    orders_obey(NULL);
    line_give_back();
}

static void tell(enum notice_kind kind, uint32_t detail)
{
    if (line_take())
        converse((struct notice){ kind, .detail = detail }, NULL, NULL);
}

static void see_nvtx(enum nvtx_event event, const char *domain, const char *name, uint64_t range_id)
{
    struct notice notice = { NOTICE_NVTX, .detail = event, .number = (int64_t)range_id };
    if (!line_waits_on_nvtx())
        line_post_notice(notice, domain, name);
    else if (line_take())
        converse(notice, domain, name);
}

/* NVTX may start long before CUDA does. */
__attribute__((constructor)) static void watch_nvtx(void)
{
    if (line_is_offered())
        nvtx_observer = see_nvtx;
}

static void finish(void)
{
    if (getpid() == owner)
        tell(NOTICE_LEAVING, 0);
}

static void *offer_turns(void *unused)
{
    pthread_setname_np(pthread_self(), "warpline-turns");
    while (!line_is_dead()) {
        nanosleep(&(struct timespec){ 0, IDLE_PERIOD }, NULL);
        if (!line_try_to_take())
            continue;
        if (captures)
            line_give_back();
        else
            converse((struct notice){ NOTICE_IDLE }, NULL, NULL);
    }
    return unused;
}

/* At the first launch, so that the exit handler runs before those of CUDA itself. */
static void prepare_to_let_go(void)
{
    atexit(finish);
    guest_start_thread(offer_turns);
}

static void end_context(CUcontext context)
{
    if (!line_take())
        return;
    uint32_t id = orders_id_of(context);
    if (id) {
        line_send_notice((struct notice){ NOTICE_LEAVING, .context = id }, NULL, NULL);
        orders_obey(NULL);
        orders_forget_context(context);
    }
    line_give_back();
}

/* CUPTI would count such a launch as one of an open pass's. */
static void pass_over(const CUpti_CallbackData *call)
{
    static atomic_flag has_said = ATOMIC_FLAG_INIT;
    if (!line_is_dead() && !atomic_flag_test_and_set(&has_said))
        emit_note(SEVERITY_WARNING,
                  "kernels launched by the obsolete %s are not measured; use cuLaunchKernel",
                  call->functionName);
    tell(NOTICE_SETTLE, 0);
}

/* A range may begin while the call waits for the line, and may end as soon as it is given back. */
static void enter_in_turn(enum role role, const CUpti_CallbackData *call)
{
    bool has_line = line_take();
    if (role == ROLE_WRITE)
        writers_enter();
    if (!has_line)
        return;
    script_add_call(call);
    line_give_back();
}

static void enter_call(enum role role, const CUpti_CallbackData *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (role == ROLE_LAUNCH) {
        pthread_once(&once, prepare_to_let_go);
        launches_enter(call, !captures);
    } else if (role == ROLE_START || role == ROLE_STOP) {
        tell(NOTICE_PROFILER, role == ROLE_START);
    } else if (role == ROLE_END_PRIMARY_CONTEXT) {
        tell(NOTICE_LEAVING, 0);
    } else if (script_is_listening() || (role == ROLE_WRITE && !writers_try_to_enter())) {
        enter_in_turn(role, call);
    }
    if (role == ROLE_OBSOLETE_LAUNCH)
        pass_over(call);
    if (role == ROLE_BEGIN_CAPTURE && captures++ == 0)
        tell(NOTICE_SETTLE, 0);
}

static void exit_call(enum role role, const CUpti_CallbackData *call)
{
    CUresult result = *(const CUresult *)call->functionReturnValue;
    if (role == ROLE_LAUNCH) {
        launches_exit(call);
    } else if (role == ROLE_WRITE) {
        writers_leave();
    } else if (role == ROLE_GRAPH && !result && line_take()) {
        graphs_follow(call);
        line_give_back();
    } else if ((role == ROLE_BEGIN_CAPTURE && result) || (role == ROLE_END_CAPTURE && captures)) {
        captures--;
    }
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const CUpti_CallbackData *call = data;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        end_context(((const CUpti_ResourceData *)data)->context);
    else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id < MAX_CALL_ID && roles[id])
        (call->callbackSite == CUPTI_API_ENTER ? enter_call : exit_call)(roles[id], call);
}

static bool start(void)
{
    if (!line_is_offered() || !line_take())
        return false;
    converse((struct notice){ NOTICE_CUDA, .number = identity_rank() },
             program_invocation_short_name, cupti.library.path);
    if (line_is_dead())
        return false;
    owner = getpid();
    driver_api_load();
    for (uint32_t id = 1; id < MAX_CALL_ID; id++) {
        const char *name = callbacks_name(API_DRIVER, id);
        if (name && (roles[id] = role_of(name)))
            callbacks_turn_on(CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    callbacks_turn_on(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    return true;
}

CUDA_EXTENSION(counters) = { start, on_callback, .finish = finish };
