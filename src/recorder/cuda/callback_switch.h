/* callback_switch.h: turns CUPTI's callbacks for calls on and off, while the program makes them.
 * CUPTI must see the end of each call whose beginning it saw. Otherwise it takes that thread to be
 * inside the call for good: it reports no later call, and gives all its kernels one id. */
#pragma once

#include "recorder/cuda/cupti_api.h"
#include "recorder/lane.h"
#include "schema/values.h"

void callbacks_turn_on(CUpti_SubscriberHandle subscriber, enum api_kind api, CUpti_CallbackId id);
void callbacks_keep_on(CUpti_SubscriberHandle subscriber, CUpti_CallbackId driver_id);
/* Turns off all that callbacks_turn_on turned on, but for calls that are still under way after a
 * millisecond. */
void callbacks_turn_off(void);

typedef bool call_filter(enum api_kind api, CUpti_CallbackId id);
/* Keeps threads out of the calls that `matter`, and runs `work` once none is in one. False if some
 * still were after `patience`. Only calls whose callbacks are on are seen. */
bool callbacks_run_outside(call_filter *matter, int64_t patience, void (*work)(void));

/* Every callback for a call must pass through these. */
void callbacks_enter(struct lane *lane, enum api_kind api, CUpti_CallbackId id);
void callbacks_leave(struct lane *lane, enum api_kind api);
