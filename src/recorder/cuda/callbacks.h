/* callbacks.h: turns on CUPTI's callbacks, for good. Turning one off while the program
 * runs can leave CUPTI 13 reporting only the ends of calls, on every thread. */
#pragma once

#include "recorder/cuda/cupti_api.h"
#include "recorder/lane.h"
#include "schema/values.h"

/* CUPTI_CB_DOMAIN_STATE, which the earliest 12.x headers lack. */
#define STATE_DOMAIN ((CUpti_CallbackDomain)6)

static inline CUpti_CallbackDomain callbacks_domain(enum api_kind api)
{
    return api == API_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
}

/* Or says in the report why not. Those that were on for an earlier subscription come on again. */
bool callbacks_subscribe(CUpti_CallbackFunc callback);
void callbacks_unsubscribe(void);

/* NULL if no call has that id. */
const char *callbacks_name(enum api_kind api, CUpti_CallbackId id);
void callbacks_turn_on(CUpti_CallbackDomain domain, CUpti_CallbackId id);
/* For each callback. Warns if the thread has stopped getting the beginnings of calls. */
void callbacks_check_pairing(struct lane *lane, enum api_kind api, bool begins);
