/* capture.h: one stretch of the run, and the report that it is written to. Its times are the
 * collector's; the report's count from the capture's beginning. */
#pragma once

#include "base/time_units.h"
#include "collector/capture/plan.h"
#include "collector/capture/ring.h"
#include "collector/capture/standing.h"
#include "collector/report_file.h"

#define NOT_YET INT64_MAX

/* The CUDA calls of one process that belong to a capture, by their correlations. Those wrap round
 * within hours, so they are compared only for this long. */
#define CORRELATIONS_LAST (60 * SECOND)

struct launches {
    bool has_beginning, has_end, has_calls;
    uint32_t after, last;
    uint32_t lowest, highest; /* Of the calls that it has taken. */
};

struct capture {
    struct recording_file file;
    struct writer *writer;
    struct source source;
    const struct standing *standing;
    struct strings *strings;
    struct map string_ids; /* From those of `strings` to the writer's. */

    int64_t from, to;    /* `to` is NOT_YET while it runs. */
    struct map launches; /* By process. */
    /* By process and correlation: whether a call that those bounds would misjudge was taken. A
     * thread may be held up between getting its correlation and reading the clock. */
    struct map exceptions;
    bool has_cut_a_range;
    bool has_early_work; /* It seems to start before `from`. */

    uint32_t closing_order;
    bool is_settled; /* The recorders have sent all its GPU work. */

    struct ring ring; /* Empty but for a flight recording. */
    int64_t bytes_before_segment;
};

/* Takes over the file, which is empty. `source` has the collector's epoch. */
struct capture *capture_new(struct recording_file file, const struct source *source,
                            const struct standing *standing, struct strings *strings, int64_t from);
/* Rows from before this are gone, or cut to it. */
int64_t capture_floor(const struct capture *capture);
/* Puts the row into the report, with its times moved and its strings renumbered. */
void capture_write(struct capture *capture, enum table_id table, const struct event *row,
                   bool is_open);
/* A draft takes the place of the older file here, once it is worth as much. */
int capture_checkpoint(struct capture *capture, struct error *err);
/* `unfinished` is as in struct source. */
int capture_finish(struct capture *capture, const char *unfinished, struct error *err);
/* Closes the file. */
void capture_free(struct capture *capture);

bool capture_is_due_to_turn(const struct capture *capture, int64_t now);
/* Right after a checkpoint: goes on in a draft, with a new segment and without the oldest. */
int capture_turn(struct capture *capture, int64_t now, struct error *err);
/* Right after a checkpoint: copies the report so far into an empty file, and finishes that. */
int capture_copy(const struct capture *capture, int fd, const char *reason, struct error *err);
