/* attachment.h: attaches to CUPTI, and with --cuda-detach leaves it between captures. Kinds of
 * record that were once on slow every launch until cuptiFinalize, which is not always safe:
 * detaching.c chooses the moment. Any use of CUPTI after that would attach it again. */
#pragma once

#include "recorder/cuda/cupti_api.h"

/* Subscribes and lends buffers, or says in the report why not. */
bool attachment_start(CUpti_CallbackFunc callback);

/* Round a use of CUPTI that is outside both its callbacks and a claim. False while detached, and
 * then there is nothing to release. */
bool attachment_hold(void);
void attachment_release(void);

enum claim {
    CLAIM_KEPT,
    CLAIM_RENEWED, /* The same callbacks are on as before, but no kinds. */
    CLAIM_LOST
};

/* These two are for one thread at a time. CUPTI is claimed from the start. */
enum claim attachment_claim(void);
void attachment_offer(void);

/* These end all offers for good. The second says why, in words that follow "since". */
void attachment_withdraw(void);
void attachment_keep(const char *reason);

typedef bool moment_test(const CUpti_CallbackData *call);
/* For the callback at the end of an outermost call. If CUPTI is on offer, it is detached, or else
 * the test has failed and the offer lapses. */
void attachment_try_to_end(const CUpti_CallbackData *call, moment_test *is_time);
