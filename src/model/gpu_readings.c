#include "model/gpu_readings.h"

#include "model/totals.h"
#include "model/track_reader.h"
#include "model/work.h"

#include <math.h>
#include <string.h>

#define VALUE COLUMN(counter_row, value)
#define UNIT COLUMN(counter_row, unit)

struct series {
    struct track_reader reader;
    int64_t period;
};

/* How long work ran during one sample. */
struct busy {
    int64_t start, end, computing, working;
};

struct sampled_gpu {
    struct series series[GPU_SERIES_COUNT];
    track_readers work;
    struct busy edges[2]; /* At a kernel's start and at its end, where all series ask in turn. */
};

struct gpu_readings {
    size_t count;
    struct sampled_gpu gpus[];
};

struct series_label series_label_of_track(const struct report *report, const struct track *track)
{
    struct batch batch = { 0 };
    for (size_t i = 0; i < track->block_count && !batch.rows; i++)
        batch_read(&batch, &track->blocks[i], WITH(NAME) | WITH(UNIT));
    struct series_label label = { report_string(report, batch.rows ? batch.columns[NAME][0] : 0),
                                  report_string(report, batch.rows ? batch.columns[UNIT][0] : 0) };
    batch_free(&batch);
    return label;
}

int gpu_series_of_track(const struct report *report, const struct track *track)
{
    struct series_label label = series_label_of_track(report, track);
    return gpu_series_find(label.name, label.unit);
}

int64_t series_period(const struct track *track)
{
    return (track->end - track->start) / MAX(track->rows - 1, 1);
}

/* Ranks that share a GPU may each have sampled it; the fullest series stands for all. */
static bool add_series(struct gpu_readings *readings, const struct report *report,
                       const struct facts *facts)
{
    bool any = false;
    size_t count;
    for (const struct track *track = report_tracks(report, TABLE_COUNTERS, &count); count--;
         track++) {
        const struct gpu_facts *gpu = facts_gpu_of(facts, track->process, track->device);
        int which = gpu ? gpu_series_of_track(report, track) : -1;
        if (which < 0)
            continue;
        struct series *series = &readings->gpus[gpu->index].series[which];
        if (!series->reader.track || series->reader.track->rows < track->rows)
            *series = (struct series){ { track, WITH(VALUE) }, series_period(track) };
        any = true;
    }
    return any;
}

static void add_work(struct gpu_readings *readings, const struct report *report,
                     const struct facts *facts, enum table_id table)
{
    size_t count;
    for (const struct track *track = report_tracks(report, table, &count); count--; track++) {
        size_t gpu = facts_gpu_of(facts, track->process, track->device)->index;
        vec_push(&readings->gpus[gpu].work, (struct track_reader){ track });
    }
}

struct gpu_readings *gpu_readings_new(const struct report *report, const struct facts *facts)
{
    if (!report_row_count(report, TABLE_COUNTERS))
        return NULL;
    size_t count = facts_gpu_count(facts);
    struct gpu_readings *readings = xcalloc(1, sizeof *readings + count * sizeof *readings->gpus);
    readings->count = count;
    if (!add_series(readings, report, facts)) {
        free(readings);
        return NULL;
    }
    for (size_t i = 0; i < WORK_TABLE_COUNT; i++)
        add_work(readings, report, facts, work_tables[i]);
    return readings;
}

void gpu_readings_free(struct gpu_readings *readings)
{
    for (size_t i = 0; readings && i < readings->count; i++) {
        for (size_t series = 0; series < GPU_SERIES_COUNT; series++)
            track_reader_free(&readings->gpus[i].series[series].reader);
        track_readers_free(&readings->gpus[i].work);
    }
    free(readings);
}

static void add_busy_time(void *context, struct row_ref work)
{
    struct busy *busy = context;
    int64_t time = row_overlap(work, busy->start, busy->end);
    busy->working = add_saturating(busy->working, time);
    if (row_table(work) == TABLE_KERNELS || row_table(work) == TABLE_GRAPH_RUNS)
        busy->computing = add_saturating(busy->computing, time);
}

static const struct busy *busy_during(struct sampled_gpu *gpu, int64_t start, int64_t end,
                                      bool is_last)
{
    for (size_t i = 0; i < COUNT_OF(gpu->edges); i++)
        if (gpu->edges[i].start == start && gpu->edges[i].end == end)
            return &gpu->edges[i];
    struct busy *busy = &gpu->edges[is_last];
    *busy = (struct busy){ start, end };
    vec_each (work, &gpu->work)
        track_visit(work, start, end, add_busy_time, busy);
    return busy;
}

struct question {
    struct sampled_gpu *gpu;
    enum gpu_series series;
    int64_t start, end;
    bool of_kernel;
    struct gpu_reading *sum;
};

/* The value that the sample would have had if the GPU had never been idle during it. */
static double while_busy(const struct question *question, int64_t start, int64_t end, double value)
{
    const struct busy *busy = busy_during(question->gpu, start, end, end > question->end);
    int64_t time = question->series < SERIES_DRAM_READ_SHARE ? busy->computing : busy->working;
    if (time > 0 && time < end - start)
        value *= (double)(end - start) / (double)time;
    return gpu_series_counts_bytes(question->series) ? value : MIN(value, 100);
}

static void add_sample(void *context, struct row_ref row)
{
    const struct question *question = context;
    enum gpu_series series = question->series;
    int64_t start = row_value(row, START), end = row_value(row, END);
    if (start == end)
        start -= question->gpu->series[series].period;
    int64_t overlap = MIN(end, question->end) - MAX(start, question->start);
    double value;
    memcpy(&value, &row.batch->columns[VALUE][row.index], sizeof value);
    if (overlap <= 0 || !isfinite(value))
        return;
    if (question->of_kernel && series < PM_SERIES_COUNT && overlap < end - start)
        value = while_busy(question, start, end, value);
    question->sum->integral[series] += value * (double)overlap;
    question->sum->covered[series] = add_saturating(question->sum->covered[series], overlap);
    if (series == SERIES_SM_ACTIVE)
        question->sum->samples += (double)overlap / (double)(end - start);
}

static void ask(struct question question)
{
    for (; question.series < GPU_SERIES_COUNT; question.series++) {
        struct series *series = &question.gpu->series[question.series];
        if (series->reader.track)
            track_visit(&series->reader, question.start,
                        add_saturating(question.end, series->period), add_sample, &question);
    }
}

void gpu_readings_add(struct gpu_readings *readings, const struct gpu_facts *gpu, int64_t start,
                      int64_t end, struct gpu_reading *sum)
{
    ask((struct question){ &readings->gpus[gpu->index], 0, start, end, false, sum });
}

void gpu_readings_add_kernel(struct gpu_readings *readings, const struct gpu_facts *gpu,
                             int64_t start, int64_t end, struct gpu_reading *sum)
{
    ask((struct question){ &readings->gpus[gpu->index], 0, start, end, true, sum });
}

double gpu_reading_mean(const struct gpu_reading *reading, enum gpu_series series)
{
    return reading->covered[series] ? reading->integral[series] / (double)reading->covered[series]
                                    : NAN;
}
