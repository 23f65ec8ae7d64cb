#include "recorder/cuda/hazards.h"

#include "recorder/cuda/call_bar.h"
#include "recorder/cuda/callbacks.h"
#include "recorder/cuda/working_calls.h"
#include "wire/ticks.h"

#include <pthread.h>
#include <unistd.h>

/* A capture misses work until its kinds are on, whereas a late rest only costs time. */
#define WAKING_PATIENCE (2 * SECOND)
#define RETRYING_PATIENCE (10 * MILLISECOND)
#define RESTING_PATIENCE MILLISECOND
/* For calls that were under way, unseen, when the watch on them began. */
#define GRACE (100 * MILLISECOND)

static enum hazard {
    HARMLESS,
    RARE,
    COPY,
    FREQUENT
} hazards[MAX_CALL_ID];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool watches_all, has_rested;
static int64_t grace_ends;
static _Atomic enum switched switching;

static void watch(enum hazard kind)
{
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++)
        if (hazards[id] == kind)
            callbacks_turn_on(CUPTI_CB_DOMAIN_DRIVER_API, id);
    watches_all |= kind == FREQUENT;
}

/* Returns what is left of the grace. */
static int64_t watch_all(void)
{
    if (!watches_all) {
        watch(FREQUENT);
        grace_ends = clock_now(CLOCK_MONOTONIC) + GRACE;
    }
    return grace_ends - clock_now(CLOCK_MONOTONIC);
}

void hazards_start(bool expects_trigger)
{
    pthread_atfork(NULL, NULL, call_bar_lift);
    for (CUpti_CallbackId id = 1; id < MAX_CALL_ID; id++) {
        const char *name = callbacks_name(API_DRIVER, id);
        if (!name)
            continue;
        hazards[id] = call_handles_contexts_or_modules(name) ? RARE
                      : call_copies_or_fills(name)           ? COPY
                      : call_may_load_lazily(name)           ? FREQUENT
                                                             : HARMLESS;
    }
    watch(RARE);
    watch(COPY);
    /* CUDA is only starting, so no call is under way. */
    if (expects_trigger)
        watch(FREQUENT);
}

static bool is_slow_hazard(CUpti_CallbackId id)
{
    return hazards[id] == RARE || (hazards[id] == COPY && switching == SWITCH_WORK);
}

static bool is_hazard(CUpti_CallbackId id)
{
    return is_slow_hazard(id) || hazards[id] == FREQUENT;
}

/* Launches go on while the slow calls are waited for. The bar must be lifted afterwards. */
static bool set_bar(enum switched what, int64_t patience)
{
    switching = what;
    return call_bar_set(is_slow_hazard, patience) && call_bar_set(is_hazard, patience);
}

bool hazards_run_enabling(enum switched what, void (*enable)(void))
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
    for (int64_t left; has_rested && (left = watch_all()) > 0;)
        usleep(left / MICROSECOND + 1);
    /* A call that hangs is waited for at length only once. */
    bool is_patient = !call_bar_is_stuck();
    bool has_run = set_bar(what, is_patient ? WAKING_PATIENCE : RETRYING_PATIENCE);
    if (has_run)
        enable();
    else if (is_patient)
        call_bar_mark_stragglers();
    call_bar_lift();
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
    return has_run;
}

bool hazards_run_disabling(void (*disable_work)(void))
{
    pthread_mutex_lock(&lock);
    bool has_run = watch_all() <= 0 && set_bar(SWITCH_WORK, RESTING_PATIENCE);
    if (has_run)
        disable_work();
    call_bar_lift();
    pthread_mutex_unlock(&lock);
    return has_run;
}

void hazards_rest(bool expects_trigger)
{
    pthread_mutex_lock(&lock);
    has_rested = true;
    if (expects_trigger)
        watch_all();
    pthread_mutex_unlock(&lock);
}
