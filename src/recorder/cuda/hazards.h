/* hazards.h: switches CUPTI's kinds of record only while the program is out of the calls that make
 * it unsafe. A switch crashes CUPTI 12.9 while a context is being made, and deadlocks 12.4 to 13.2
 * with a thread that is loading code or launching a new graph. Any launch may load code.
 * Switching the kinds for copies and memsets during one corrupts the heap under 13.0. */
#pragma once

#include "recorder/cuda/cupti_api.h"

/* The calls that may be slow are watched from now on. The frequent ones cost a few per cent, so
 * they are watched only from a little before the first switch, or once a trigger is armed. */
void hazards_start(bool expects_trigger);
/* For each look at a resting process. */
void hazards_rest(bool expects_trigger);

enum switched {
    SWITCH_WORK,
    SWITCH_OTHER_KINDS /* Copies may go on meanwhile. */
};

/* These run the function if that is safe. Otherwise they return false, and need another try. */
bool hazards_run_enabling(enum switched what, void (*enable)(void));
bool hazards_run_disabling(void (*disable_work)(void));
