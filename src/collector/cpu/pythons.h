/* pythons.h: finds the interpreters among the program's descendants. One thread. */
#pragma once

#include "collector/cpu/journal.h"
#include "collector/cpu/snapshot.h"
#include "python/interpreter.h"

#define PYTHON_REFUSAL_REMEDY                                                                      \
    "run 'sudo sysctl kernel.yama.ptrace_scope=1' on the host or, in a container, add "            \
    "--cap-add=SYS_PTRACE"

struct known_site {
    frame_number frame;
    int64_t trusted_until;
};

struct found_python {
    struct python python; /* First, so that its reader finds the rest. */
    pid_t pid;
    bool is_readable;
    struct map sites;   /* To struct known_site, for whoever samples it. */
    struct map threads; /* Those that have been seen. */
    struct map pages;   /* From a thread's state to the struct needed_pages of its frames. */
};

struct pythons {
    struct journal *journal;
    struct modules *modules;
    vec_of(struct found_python *) found;
    bool has_found_any, was_refused, met_other_version;
};

/* Adds those that have begun, and drops those that have ended or called exec. Says in the journal
 * why any cannot be read. */
void pythons_update(struct pythons *pythons);
void pythons_free(struct pythons *pythons);
