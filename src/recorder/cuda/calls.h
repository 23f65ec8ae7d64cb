/* calls.h: times runtime and driver calls in CUPTI's callbacks, which costs far less than its
 * activity records for them, and reads synchronisations from their arguments. */
#pragma once

#include "recorder/cuda/cupti_api.h"

/* Finds the calls to record, before their callbacks are turned on. */
void calls_learn(void);
void calls_turn_on(void);
/* cuProfilerStart and Stop, which the runtime's calls go through, are heard at all times. */
void calls_watch_triggers(void);
void calls_record(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *call);
