#include "recorder/cuda/lateness.h"

#include "recorder/cuda/call_bar.h"
#include "recorder/emit.h"
#include "wire/ticks.h"

/* A loss that is sent sooner could belong to no report. */
#define TIME_FOR_CAPTURE_TO_OPEN SECOND
/* Processes join another's trigger a little late in any case. */
#define LONGEST_JOINING (100 * MILLISECOND)

static struct lateness {
    int64_t since;
    bool has_failed, is_told;
} lateness;

void lateness_begin(void)
{
    if (lateness.since)
        return;
    lateness.since = clock_now(CLOCK_MONOTONIC);
    call_bar_forget();
}

static bool has_lasted(int64_t time)
{
    return lateness.since && clock_now(CLOCK_MONOTONIC) - lateness.since > time;
}

/* A program whose one thread is in a long copy has missed nothing. */
static void tell(void)
{
    if (lateness.is_told || !call_bar_has_let_in())
        return;
    emit_loss(1, "stretches of CUDA work are missing from the beginning of the capture, since "
                 "a long launch, copy or load was under way");
    lateness.is_told = true;
}

void lateness_go_on(void)
{
    lateness_begin();
    lateness.has_failed = true;
    if (has_lasted(TIME_FOR_CAPTURE_TO_OPEN))
        tell();
}

void lateness_end(void)
{
    if (lateness.has_failed || has_lasted(LONGEST_JOINING))
        tell();
    lateness = (struct lateness){ 0 };
}
