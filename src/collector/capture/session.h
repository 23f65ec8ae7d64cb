/* session.h: the collector's side of session_protocol.h. */
#pragma once

#include "collector/capture/conductor.h"

struct session;

/* `name` may have the placeholders of a report's. `defaults`, or NULL, fills in what `start` leaves
 * unsaid. */
struct session *session_open(const char *name, const char *command, struct conductor *conductor,
                             const struct capture_plan *defaults, struct error *err);
/* Neither of these waits. */
void session_take_requests(struct session *session, int64_t now);
/* Carries out those taken, as of `now`, and answers those that can be. When the conductor is done,
 * returns whether a client has taken its reports to present. */
bool session_serve(struct session *session, int64_t now);
void session_close(struct session *session);
