/* hazards.h: switches CUPTI's kinds of record only while the program is out of the calls that make
 * it unsafe. A switch crashes CUPTI 12.9 while a context is being made, and deadlocks 12.4 to 13.2
 * with a thread that is loading code or launching a new graph. Any launch may load code. */
#pragma once

#include "recorder/cuda/cupti_api.h"

/* Watches the rare calls that matter, from now on. */
void hazards_start(CUpti_SubscriberHandle subscriber);
/* The frequent ones too, which a process that never rests need not pay for. */
void hazards_watch_all(void);

/* These run the function if that is safe. Otherwise they return false, and need another try. */
bool hazards_run_enabling(void (*enable)(void));
bool hazards_run_disabling(void (*disable)(void));
