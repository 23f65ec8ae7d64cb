/* call_bar.h: keeps the program's threads out of chosen driver calls for a moment. It sees only
 * calls whose callbacks are on, each of which must pass through call_bar_enter and call_bar_leave.
 */
#pragma once

#include "recorder/cuda/cupti_api.h"
#include "recorder/lane.h"

typedef bool call_filter(CUpti_CallbackId id);

/* Bars other threads until it is lifted or replaced. False if some were still in such a call after
 * `patience`. One thread at a time may use it. */
bool call_bar_set(call_filter *calls, int64_t patience);
void call_bar_lift(void);
/* After a failure, marks the calls that were in the way. It is stuck until one of them returns. */
void call_bar_mark_stragglers(void);
bool call_bar_is_stuck(void);

/* Whether any call has begun since the last call_bar_forget. */
bool call_bar_has_let_in(void);
void call_bar_forget(void);

void call_bar_enter(struct lane *lane, CUpti_CallbackId id);
/* True if this call was marked. */
bool call_bar_leave(struct lane *lane);
