#include "recorder/cuda/lateness.h"

#include "recorder/cuda/call_bar.h"
#include "recorder/emit.h"
#include "wire/ticks.h"

/* A loss that is sent sooner could belong to no report. */
#define TIME_FOR_CAPTURE_TO_OPEN SECOND

static int64_t since;
static bool is_told;

/* A program whose one thread is in a long copy has missed nothing. */
static void tell(void)
{
    if (is_told || !call_bar_has_let_in())
        return;
    emit_loss(1, "stretches of CUDA work are missing from the beginning of the capture, since "
                 "a launch, a copy or a load was under way for over 2 seconds");
    is_told = true;
}

void lateness_before_try(void)
{
    if (!since)
        call_bar_forget();
}

void lateness_go_on(void)
{
    int64_t now = clock_now(CLOCK_MONOTONIC);
    since = since ? since : now;
    if (now - since > TIME_FOR_CAPTURE_TO_OPEN)
        tell();
}

void lateness_end(void)
{
    if (since)
        tell();
    since = 0;
    is_told = false;
}
