/* working_calls.h: what CUDA calls do, by their names. */
#pragma once

#include <stdbool.h>

/* Above the ids of every CUPTI so far; a newer one than our headers still names its own. */
#define MAX_CALL_ID 2048

/* Those recorded by default. Most calls of a framework only ask about state, and timing them would
 * double the cost of recording. */
bool call_does_work(const char *name);
bool call_waits(const char *name);
bool call_waits_for_all_streams(const char *name);
bool call_makes_or_runs_graph(const char *name);
/* These take a driver call's name. */
bool call_handles_contexts_or_modules(const char *name);
bool call_copies_or_fills(const char *name);
/* The driver loads a kernel's code when any call first needs it. */
bool call_may_load_lazily(const char *name);
