#include "recorder/cuda/hazards.h"

#include "recorder/cuda/callback_switch.h"
#include "recorder/cuda/working_calls.h"
#include "wire/ticks.h"

/* A capture misses work until its kinds are on, whereas a late rest only costs time. */
#define WAKING_PATIENCE (2 * SECOND)
#define PATIENCE MILLISECOND
/* For calls that were under way, unseen, when the watch on them began. */
#define GRACE (100 * MILLISECOND)

static struct {
    bool waits, is_rare_hazard, may_load_lazily;
} traits[2][MAX_CALL_ID];

static CUpti_SubscriberHandle subscription;
static int64_t watches_all_since;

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
        traits[API_DRIVER][id].is_rare_hazard = call_handles_contexts_or_modules(name);
        traits[API_DRIVER][id].may_load_lazily = call_may_load_lazily(name);
        if (traits[API_DRIVER][id].is_rare_hazard)
            callbacks_keep_on(subscriber, id);
    }
}

void hazards_watch_all(void)
{
    if (watches_all_since)
        return;
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++)
        if (traits[API_DRIVER][id].may_load_lazily)
            callbacks_keep_on(subscription, id);
    watches_all_since = clock_now(CLOCK_MONOTONIC);
}

static bool is_hazard(enum api_kind api, CUpti_CallbackId id)
{
    return traits[api][id].is_rare_hazard || traits[api][id].may_load_lazily;
}

static bool does_more_than_wait(enum api_kind api, CUpti_CallbackId id)
{
    return !traits[api][id].waits;
}

bool hazards_run_enabling(void (*enable)(void))
{
    /* Other threads are held meanwhile, so a call that hangs is waited for only once. */
    static _Atomic bool has_failed;
    bool has_run =
        callbacks_run_outside(is_hazard, has_failed ? PATIENCE : WAKING_PATIENCE, enable);
    has_failed = !has_run;
    return has_run;
}

bool hazards_run_disabling(void (*disable)(void))
{
    return clock_now(CLOCK_MONOTONIC) - watches_all_since >= GRACE &&
           callbacks_run_outside(does_more_than_wait, PATIENCE, disable);
}
