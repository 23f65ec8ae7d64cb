#include "recorder/cuda/attachment.h"

#include "recorder/cuda/buffers.h"
#include "recorder/cuda/callbacks.h"
#include "recorder/emit.h"
#include "recorder/guest.h"

#include <pthread.h>

#define REST_WORTH_A_NOTE SECOND
/* CUPTI 12.9 to 13.2 leak about 0.6 MB of the GPU's memory each time that they attach. */
#define MOST_RENEWALS 200

static _Atomic enum state {
    CLAIMED,
    OFFERED,
    DETACHED
} state;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc listener;
static _Atomic bool is_kept;
static int64_t first_offer; /* Of this rest. */

static bool attach(void)
{
    if (!callbacks_subscribe(listener))
        return false;
    CUptiResult result = buffers_register();
    if (result == CUPTI_SUCCESS)
        return true;
    emit_note(SEVERITY_ERROR, "CUDA was not recorded: %s; run 'warpline status'",
              cupti_describe(result));
    callbacks_unsubscribe();
    return false;
}

bool attachment_start(CUpti_CallbackFunc callback)
{
    listener = callback;
    return attach();
}

bool attachment_hold(void)
{
    pthread_mutex_lock(&lock);
    if (state != DETACHED)
        return true;
    attachment_release();
    return false;
}

void attachment_release(void)
{
    pthread_mutex_unlock(&lock);
}

static void tell_of_long_stay(void)
{
    static bool has_told;
    if (has_told || is_kept || clock_now(CLOCK_MONOTONIC) - first_offer < REST_WORTH_A_NOTE)
        return;
    has_told = true;
    emit_note(SEVERITY_INFO, "--cuda-detach found no safe moment in at least one rest: it needs a "
                             "wait that leaves the GPU idle, and threads that take turns at CUDA");
}

static enum claim attach_again(void)
{
    static int renewals;
    if (++renewals == MOST_RENEWALS)
        attachment_keep("it has attached 200 times, and leaks some of the GPU's memory at each (a "
                        "longer --duty-window lasts longer)");
    if (attach())
        return CLAIM_RENEWED;
    emit_note(SEVERITY_ERROR,
              "CUPTI is not tried again; restart the program without --cuda-detach");
    return CLAIM_LOST;
}

enum claim attachment_claim(void)
{
    if (!first_offer)
        return CLAIM_KEPT;
    pthread_mutex_lock(&lock);
    enum claim claim = state == DETACHED ? attach_again() : CLAIM_KEPT;
    state = claim == CLAIM_LOST ? DETACHED : CLAIMED;
    pthread_mutex_unlock(&lock);
    if (claim == CLAIM_KEPT)
        tell_of_long_stay();
    first_offer = 0;
    return claim;
}

void attachment_offer(void)
{
    if (state != CLAIMED || !guest_records(RECORD_DETACHING))
        return;
    first_offer = first_offer ? first_offer : clock_now(CLOCK_MONOTONIC);
    state = OFFERED;
}

void attachment_withdraw(void)
{
    is_kept = true;
}

void attachment_keep(const char *reason)
{
    if (!is_kept && !atomic_exchange(&is_kept, true) && guest_records(RECORD_DETACHING))
        emit_note(SEVERITY_WARNING,
                  "--cuda-detach leaves CUPTI attached from now on, since %s; that costs a few per "
                  "cent between captures, and nothing is lost",
                  reason);
}

static enum state detach(const CUpti_CallbackData *call)
{
    /* The call's own data does not outlive CUPTI, nor do the names in records. */
    uint32_t last_correlation = cupti_correlation(call->correlationId);
    cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cupti.Finalize();
    cupti.correlation_base = last_correlation;
    return DETACHED;
}

void attachment_try_to_end(const CUpti_CallbackData *call, moment_test *is_time)
{
    if (state != OFFERED || pthread_mutex_trylock(&lock))
        return;
    /* Another thread may find a reason to keep it while the test runs. */
    if (state == OFFERED && !is_kept)
        state = is_time(call) && !is_kept ? detach(call) : CLAIMED;
    pthread_mutex_unlock(&lock);
}
