#include "recorder/cuda/callbacks.h"

#include "recorder/cuda/working_calls.h"
#include "recorder/emit.h"

#include <pthread.h>

/* A few are normal: calls nest, and some began before their callbacks were on. */
#define TOO_MANY_ENDS_IN_A_ROW 16

static CUpti_CallbackDomain domain_of(enum api_kind api)
{
    return api == API_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
}

const char *callbacks_name(enum api_kind api, CUpti_CallbackId id)
{
    const char *name = NULL;
    return cupti.GetCallbackName(domain_of(api), id, &name) == CUPTI_SUCCESS ? name : NULL;
}

void callbacks_turn_on(CUpti_SubscriberHandle subscriber, enum api_kind api, CUpti_CallbackId id)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool are_on[2][MAX_CALL_ID];
    pthread_mutex_lock(&lock);
    if (!are_on[api][id])
        cupti.EnableCallback(1, subscriber, domain_of(api), id);
    are_on[api][id] = true;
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
