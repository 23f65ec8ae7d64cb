#include "recorder/cuda/attachment.h"

#include "recorder/cuda/buffers.h"
#include "recorder/cuda/callbacks.h"
#include "recorder/emit.h"
#include "recorder/guest.h"

#include <pthread.h>

static _Atomic enum state {
    CLAIMED,
    OFFERED,
    DETACHED
} state;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc listener;
static _Atomic bool is_kept;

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

enum claim attachment_claim(void)
{
    if (state == CLAIMED)
        return CLAIM_KEPT;
    pthread_mutex_lock(&lock);
    enum claim claim = state == OFFERED ? CLAIM_KEPT : attach() ? CLAIM_RENEWED : CLAIM_LOST;
    state = claim == CLAIM_LOST ? DETACHED : CLAIMED;
    pthread_mutex_unlock(&lock);
    return claim;
}

void attachment_offer(void)
{
    if (state == CLAIMED && guest_records(RECORD_DETACHING))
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
