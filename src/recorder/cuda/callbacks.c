#include "recorder/cuda/callbacks.h"

#include "recorder/cuda/rivals.h"
#include "recorder/cuda/working_calls.h"
#include "recorder/emit.h"

#include <pthread.h>

/* A few are normal: calls nest, and some began before their callbacks were on. */
#define TOO_MANY_ENDS_IN_A_ROW 16

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_SubscriberHandle subscriber;
static bool are_on[STATE_DOMAIN + 1][MAX_CALL_ID];

bool callbacks_subscribe(CUpti_CallbackFunc callback)
{
    if (!rivals_subscribe(&subscriber, callback))
        return false;
    for (CUpti_CallbackDomain domain = 0; domain <= STATE_DOMAIN; domain++)
        for (CUpti_CallbackId id = 0; id < MAX_CALL_ID; id++)
            if (are_on[domain][id])
                cupti.EnableCallback(1, subscriber, domain, id);
    return true;
}

void callbacks_unsubscribe(void)
{
    cupti.Unsubscribe(subscriber);
}

const char *callbacks_name(enum api_kind api, CUpti_CallbackId id)
{
    const char *name = NULL;
    return cupti.GetCallbackName(callbacks_domain(api), id, &name) == CUPTI_SUCCESS ? name : NULL;
}

void callbacks_turn_on(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    pthread_mutex_lock(&lock);
    if (!are_on[domain][id])
        cupti.EnableCallback(1, subscriber, domain, id);
    are_on[domain][id] = true;
    pthread_mutex_unlock(&lock);
}

void callbacks_check_pairing(struct lane *lane, enum api_kind api, bool begins)
{
    lane->ends_in_a_row[api] = begins ? 0 : lane->ends_in_a_row[api] + 1;
    if (lane->ends_in_a_row[api] == TOO_MANY_ENDS_IN_A_ROW)
        emit_note(SEVERITY_WARNING,
                  "CUPTI lost track of a thread, whose later CUDA calls and GPU work may be "
                  "missing; restart the program, or try another version with --cupti");
}
