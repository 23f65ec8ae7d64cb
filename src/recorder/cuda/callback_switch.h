/* callback_switch.h: turns CUPTI's callbacks for calls on and off, while the program makes them.
 * CUPTI must see the end of each call whose beginning it saw. Otherwise it takes that thread to be
 * inside the call for good: it reports no later call, and gives all its kernels one id. */
#pragma once

#include "recorder/cuda/cupti_api.h"
#include "recorder/lane.h"
#include "schema/values.h"

void callbacks_turn_on(CUpti_SubscriberHandle subscriber, enum api_kind api, CUpti_CallbackId id);
/* Until it is let go, callbacks_turn_off spares it. */
void callbacks_keep_on(CUpti_SubscriberHandle subscriber, CUpti_CallbackId driver_id);
void callbacks_let_go(CUpti_CallbackId driver_id);
/* Turns off all that callbacks_turn_on turned on, but for calls that are still under way after a
 * millisecond. From CUPTI 13.1 that is not safe, and they stay on. */
void callbacks_turn_off(void);

typedef bool call_filter(CUpti_CallbackId driver_id);
/* Keeps other threads out of these driver calls, until the bar is lifted or replaced. False if some
 * were still in one after `patience`. It sees only calls whose callbacks are on. One at a time. */
bool callbacks_bar(call_filter *calls, int64_t patience);
void callbacks_lift_bar(void);

/* Every callback for a call must pass through these. */
void callbacks_enter(struct lane *lane, enum api_kind api, CUpti_CallbackId id);
void callbacks_leave(struct lane *lane, enum api_kind api);
