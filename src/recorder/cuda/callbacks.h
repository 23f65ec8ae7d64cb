/* callbacks.h: turns on CUPTI's callbacks for calls, for good. Turning one off while the program
 * runs can leave CUPTI 13 reporting only the ends of calls, on every thread. */
#pragma once

#include "recorder/cuda/cupti_api.h"
#include "recorder/lane.h"
#include "schema/values.h"

/* NULL if no call has that id. */
const char *callbacks_name(enum api_kind api, CUpti_CallbackId id);
void callbacks_turn_on(CUpti_SubscriberHandle subscriber, enum api_kind api, CUpti_CallbackId id);
/* For each callback. Warns if the thread has stopped getting the beginnings of calls. */
void callbacks_check_pairing(struct lane *lane, enum api_kind api, bool begins);
