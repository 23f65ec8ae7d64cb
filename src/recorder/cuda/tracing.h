/* tracing.h: switches CUPTI's records on for a capture, and off between captures. */
#pragma once

#include "recorder/cuda/cupti_api.h"

void tracing_start(void);
/* Wakes or rests, as the orders and triggers have it. False while a rest is waiting for recorded
 * calls to return, and so needs another try. */
bool tracing_follow_orders(void);
/* As an outermost call begins. If true, it must wait until the orders have been followed again. */
bool tracing_awaited_call(void);
/* Lets CUPTI be detached, if it is at rest. For when no recorded work is left on the GPU. */
void tracing_offer_cupti(void);
/* Touches CUPTI no more, since the process is ending or another client has taken over. */
void tracing_finish(void);
