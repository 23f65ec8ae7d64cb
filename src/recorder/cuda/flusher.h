/* flusher.h: the thread that gets records out of CUPTI ten times a second, and at the end. It
 * also follows the collector's orders.
 * Its requests are safe in a signal handler, wait a bounded time, and do nothing in a forked child,
 * where a flush would hang. */
#pragma once

#include <stdbool.h>

bool flusher_start(void);
/* Returns once it has followed the orders again. */
void flusher_await_turn(void);
/* Sends all that has finished; recording goes on. */
void flusher_flush(void);
/* Takes back every buffer and stops for good. Work that is still running is counted as lost. */
void flusher_finish(void);
