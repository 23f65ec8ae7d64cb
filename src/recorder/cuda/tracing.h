/* tracing.h: switches CUPTI's records on for a capture, and off between captures.
 * CUPTI stays attached, though that costs a little. cuptiFinalize (13.0 and 13.2), even from a
 * call's exit as its manual asks, makes graphs fault on the GPU and can corrupt the heap. */
#pragma once

#include "recorder/cuda/cupti_api.h"

void tracing_start(CUpti_SubscriberHandle subscriber);
/* Wakes or rests, as the orders and triggers have it. False while a rest is waiting for recorded
 * calls to return, and so needs another try. */
bool tracing_follow_orders(void);
/* Touches CUPTI no more, since the process is ending or another client has taken over. */
void tracing_finish(void);
