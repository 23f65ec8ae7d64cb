/* cupti_double.h: how a test drives the stand-in for CUPTI. */
#pragma once

#include <stdbool.h>

enum double_launch {
    LAUNCH_FINISHES,
    LAUNCH_HANGS,
    LAUNCH_UNTIMED,
    LAUNCH_UNRECORDED
};

/* A launch on this stream takes the host 200 microseconds. */
#define SLOW_STREAM 99
/* Kernels on this one take 40 ms each, one after another. */
#define QUEUE_STREAM 98

void double_launch(enum double_launch how, unsigned stream);
void double_get_device(void);
void double_synchronize(void);
void double_wait_for_event(void);
void double_launch_graph(void);
/* For the kernels that follow. */
void double_stamp_early(long nanoseconds);
bool double_is_attached(void);
void double_end_unbegun_call(void);
void double_make_context(long microseconds);
/* A getter that has to load a kernel's code. */
void double_load_lazily(long microseconds);
void double_copy(long microseconds);
/* Whether a thread is in one of those three. */
bool double_is_hazardous(void);
/* cuProfilerStart or Stop. */
void double_profiler(bool starts);
/* Whether a launch would get a record. */
bool double_is_tracing(void);
/* The recorder switches CUPTI on in several steps, and flushes only after the last. */
bool double_has_flushed_while_tracing(void);
