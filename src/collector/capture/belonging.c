#include "collector/capture/belonging.h"

/* A trigger's time and its range's may be converted apart, and then disagree by up to this. */
#define SAME_MOMENT (2 * MICROSECOND)
/* After an idle spell CUPTI's times for the GPU can be early. */
#define GPU_CLOCK_ERROR (100 * MILLISECOND)

enum nature {
    TIMED,
    CUDA_CALL,
    GPU_WORK
};

static const enum nature natures[TABLE_COUNT] = {
    [TABLE_CALLS] = CUDA_CALL,      [TABLE_SYNCS] = CUDA_CALL,  [TABLE_KERNELS] = GPU_WORK,
    [TABLE_COPIES] = GPU_WORK,      [TABLE_MEMSETS] = GPU_WORK, [TABLE_GRAPH_RUNS] = GPU_WORK,
    [TABLE_ALLOCATIONS] = GPU_WORK, [TABLE_POOLS] = GPU_WORK,
};

bool belonging_goes_by_call(enum table_id table)
{
    return natures[table] == GPU_WORK;
}

static bool is_after(uint32_t correlation, uint32_t other)
{
    return (int32_t)(correlation - other) > 0;
}

void belonging_begins_after(struct capture *capture, int64_t process, uint32_t correlation)
{
    struct launches *launches = map_get(&capture->launches, &process, NULL);
    if (!launches->has_beginning || is_after(correlation, launches->after))
        launches->after = correlation;
    launches->has_beginning = true;
}

void belonging_ends_with(struct capture *capture, int64_t process, uint32_t correlation)
{
    struct launches *launches = map_get(&capture->launches, &process, NULL);
    if (launches->has_calls && is_after(launches->highest, correlation))
        correlation = launches->highest;
    if (!launches->has_end || is_after(launches->last, correlation))
        launches->last = correlation;
    launches->has_end = true;
}

static bool is_within_bounds(const struct capture *capture, const struct launches *launches,
                             int64_t next_from, const struct event *row)
{
    int64_t since = row->start - capture->from;
    if (since < -GPU_CLOCK_ERROR || (since < CORRELATIONS_LAST && launches->has_beginning &&
                                     !is_after(row->correlation, launches->after)))
        return false;
    if (launches->has_end)
        return !is_after(row->correlation, launches->last);
    return row->start < next_from ||
           (launches->has_calls && !is_after(row->correlation, launches->highest));
}

static void make_exception(struct capture *capture, const struct event *call, bool is_taken)
{
    *(bool *)map_get(&capture->exceptions, KEY(call->process, call->correlation), NULL) = is_taken;
}

static void pass_over_call(struct capture *capture, const struct launches *launches,
                           const struct event *call)
{
    bool is_early = call->start < capture->from;
    if (launches->has_calls && (is_early ? is_after(call->correlation, launches->lowest)
                                         : is_after(launches->highest, call->correlation)))
        make_exception(capture, call, false);
    else if (is_early)
        belonging_begins_after(capture, call->process, call->correlation);
    else
        belonging_ends_with(capture, call->process, call->correlation - 1);
}

/* A call goes by its time, and by its correlation only where the time is too close to tell. */
static bool takes_call(struct capture *capture, int64_t next_from, const struct event *call)
{
    struct launches *launches = map_get(&capture->launches, &call->process, NULL);
    int64_t margin = MIN(call->start - capture->from, capture->to - MAX(call->start, 0));
    if (margin < -SAME_MOMENT) {
        pass_over_call(capture, launches, call);
        return false;
    }
    if (!is_within_bounds(capture, launches, next_from, call)) {
        if (margin <= SAME_MOMENT)
            return false;
        make_exception(capture, call, true);
        return true;
    }
    if (!launches->has_calls)
        launches->lowest = launches->highest = call->correlation;
    else if (is_after(call->correlation, launches->highest))
        launches->highest = call->correlation;
    else if (is_after(launches->lowest, call->correlation))
        launches->lowest = call->correlation;
    launches->has_calls = true;
    return true;
}

static bool takes_work(struct capture *capture, int64_t next_from, const struct event *work)
{
    const bool *is_taken = map_find(&capture->exceptions, KEY(work->process, work->correlation));
    return is_taken ? *is_taken
                    : is_within_bounds(capture, map_get(&capture->launches, &work->process, NULL),
                                       next_from, work);
}

static void write_cut(struct capture *capture, enum table_id table, const struct event *row,
                      bool is_open)
{
    int64_t values[MAX_COLUMNS];
    struct event *cut = memcpy(values, row, schema_tables[table].column_count * sizeof *values);
    cut->start = MAX(row->start, capture_floor(capture));
    cut->end = MIN(row->end, capture->to);
    /* The range just before a trigger, or just after it, may seem to reach a little way in. */
    int64_t left = cut->end - cut->start;
    if (natures[table] == TIMED && left < MIN(SAME_MOMENT, (row->end - row->start) / 2))
        return;
    if (row->end - cut->end > SAME_MOMENT)
        cut->flags |= EVENT_OPEN;
    capture->has_cut_a_range |= table == TABLE_RANGES && row->start < capture->from - SAME_MOMENT;
    capture_write(capture, table, cut, is_open);
}

bool belonging_offer(struct capture *capture, int64_t next_from, enum table_id table,
                     const struct event *row, bool is_open)
{
    enum nature nature = natures[table];
    bool is_launched = nature != TIMED && row->correlation > 0;
    int64_t floor = capture_floor(capture);
    if (is_launched ? !(nature == CUDA_CALL ? takes_call : takes_work)(capture, next_from, row)
                    : row->end < floor || row->start > capture->to)
        return false;
    if (capture->ring.kept.count && !is_open && (is_launched || table == TABLE_RANGES))
        ring_note_activity(&capture->ring, row->end);
    capture->has_early_work |=
        nature == GPU_WORK && is_launched && !is_open && row->start < capture->from - SAME_MOMENT;
    if (nature == GPU_WORK || (row->start >= floor && row->end <= capture->to))
        capture_write(capture, table, row, is_open);
    else
        write_cut(capture, table, row, is_open);
    return is_launched;
}
