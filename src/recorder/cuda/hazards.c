#include "recorder/cuda/hazards.h"

#include "recorder/cuda/callback_switch.h"
#include "recorder/cuda/working_calls.h"

/* A capture misses work until its kinds are on, whereas a late rest only costs time. */
#define ENABLING_PATIENCE (2 * SECOND)
#define DISABLING_PATIENCE MILLISECOND

static struct {
    bool waits, changes_contexts, handles_modules, may_load_lazily;
} traits[2][MAX_CALL_ID];

static CUpti_SubscriberHandle subscription;

bool hazards_always_watch(CUpti_CallbackId driver_id)
{
    return traits[API_DRIVER][driver_id].changes_contexts ||
           traits[API_DRIVER][driver_id].handles_modules;
}

static const char *name_of(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    const char *name = NULL;
    return cupti.GetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name ? name : "";
}

void hazards_start(CUpti_SubscriberHandle subscriber)
{
    subscription = subscriber;
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++) {
        const char *name = name_of(CUPTI_CB_DOMAIN_DRIVER_API, id);
        traits[API_RUNTIME][id].waits = call_waits(name_of(CUPTI_CB_DOMAIN_RUNTIME_API, id));
        traits[API_DRIVER][id].waits = call_waits(name);
        traits[API_DRIVER][id].changes_contexts = call_changes_contexts(name);
        traits[API_DRIVER][id].handles_modules = call_handles_modules(name);
        traits[API_DRIVER][id].may_load_lazily = call_may_load_lazily(name);
        if (hazards_always_watch(id))
            cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
}

void hazards_watch_lazy_loads(void)
{
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++)
        if (traits[API_DRIVER][id].may_load_lazily && !hazards_always_watch(id))
            callbacks_turn_on(subscription, API_DRIVER, id);
}

static bool changes_contexts(enum api_kind api, CUpti_CallbackId id)
{
    return traits[api][id].changes_contexts;
}

static bool does_more_than_wait(enum api_kind api, CUpti_CallbackId id)
{
    return !traits[api][id].waits;
}

bool hazards_run_enabling(void (*enable)(void))
{
    return callbacks_run_outside(changes_contexts, ENABLING_PATIENCE, enable);
}

bool hazards_run_disabling(void (*disable)(void))
{
    return callbacks_run_outside(does_more_than_wait, DISABLING_PATIENCE, disable);
}
