/* hazards.h: switches CUPTI's kinds of record only while the program is out of the calls that make
 * it unsafe. Switching while a context is being made crashes CUPTI 12.9, and cuptiActivityDisable
 * (12.4 to 13.2) deadlocks with a thread that is loading code or launching a new graph. */
#pragma once

#include "base/time_units.h"
#include "recorder/cuda/cupti_api.h"

/* Turns on, for good, the callbacks of the rare calls that matter. */
void hazards_start(CUpti_SubscriberHandle subscriber);
bool hazards_always_watch(CUpti_CallbackId driver_id);

/* The frequent ones cost too much to watch all along. Those that are under way when this is called
 * go unseen, so they need this long to return before kinds are disabled. */
void hazards_watch_lazy_loads(void);
#define LAZY_LOAD_GRACE (20 * MILLISECOND)

/* False if it was not safe to run the function, which needs another try. */
bool hazards_run_enabling(void (*enable)(void));
bool hazards_run_disabling(void (*disable)(void));
