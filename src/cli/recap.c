#include "cli/recap.h"

#include "analysis/summaries/summary.h"
#include "base/map.h"
#include "base/text.h"
#include "cli/open_screen.h"
#include "report/cursor.h"
#include "schema/host_values.h"
#include "wire/ranks.h"

#include <string.h>

#define ROWS_SHOWN 5
#define NAME_WIDTH 52
/* Past these, a summary would keep a finished job waiting. */
#define MOST_ROWS_SUMMED 10000000
#define MOST_NAMES_SUMMED 100000

static const struct part {
    enum table_id table;
    const char *one, *many;
    const char *title, *summary;
} parts[] = {
    { TABLE_KERNELS, "kernel", "kernels", "Kernels", "cuda_gpu_kern_sum:base" },
    { TABLE_GRAPH_RUNS, "graph launch", "graph launches" },
    { TABLE_COPIES, "copy", "copies", "Copies and memsets", "cuda_gpu_mem_time_sum" },
    { TABLE_MEMSETS, "memset", "memsets" },
    { TABLE_CALLS, "CUDA call", "CUDA calls", "CUDA calls", "cuda_api_sum" },
    { TABLE_RANGES, "NVTX event", "NVTX events", "NVTX ranges", "nvtx_sum" },
    { TABLE_MPI_CALLS, "MPI call", "MPI calls", "MPI calls", "mpi_event_sum" },
};

/* Takes a summary whose columns are share, total time, count, ..., name. */
struct top_rows {
    struct table_sink sink;
    FILE *out;
    const struct part *part;
    size_t name_column, rows;
};

static void begin(struct table_sink *sink, const struct heading *headings, size_t count)
{
    (void)headings;
    ((struct top_rows *)sink)->name_column = count - 1;
}

static bool print_row(struct table_sink *sink, const struct cell *cells)
{
    struct top_rows *top = (struct top_rows *)sink;
    /* Functions that only called others come last. */
    if (!cells[2].integer)
        return false;
    if (!top->rows)
        fprintf(top->out, "\n%-*s %9s %7s %11s\n", NAME_WIDTH + 2, top->part->title, "time",
                "share", "count");
    const char *text = cells[top->name_column].text;
    struct bytes name = { 0 };
    size_t width = text_put_printable(
        &name, text + (top->part->table == TABLE_RANGES && *text == ':'), NAME_WIDTH);
    vec_push(&name, '\0');
    struct figure time = text_duration(cells[1].integer);
    int time_bytes = strstr(time.text, "µ") ? 10 : 9;
    fprintf(top->out, "  %s%*s %*s %6.1f%% %11s\n", (const char *)name.items,
            (int)(NAME_WIDTH - width), "", time_bytes, time.text, cells[0].real,
            text_count(cells[2].integer).text);
    vec_free(&name);
    return ++top->rows < ROWS_SHOWN;
}

static void end(struct table_sink *sink)
{
    (void)sink;
}

static bool print_counts(FILE *out, const struct report *report)
{
    const char *lead = "\nRecorded";
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        int64_t count = report_row_count(report, parts[i].table);
        if (count) {
            fprintf(out, "%s %s %s", lead, text_count(count).text,
                    count == 1 ? parts[i].one : parts[i].many);
            lead = ",";
        }
    }
    return *lead == ',';
}

/* -1 outside a job. */
static long own_rank(void)
{
    long rank = -1;
    for (size_t i = 0; rank < 0 && i < RANK_VARIABLE_COUNT; i++)
        rank = rank_in_environment(i);
    return rank;
}

static void print_top_rows(FILE *out, const struct report *report, const struct part *part)
{
    if (!part->summary)
        return;
    struct error err;
    struct top_rows top = { { begin, print_row, end }, out, part };
    int64_t rows = report_row_count(report, part->table);
    /* Only ranges are commonly given a new name each. */
    int64_t names =
        part->table == TABLE_RANGES ? MIN(rows, (int64_t)report_string_count(report)) : 0;
    if (rows > MOST_ROWS_SUMMED || names > MOST_NAMES_SUMMED)
        fprintf(out, "\n%s: too many to sum here; use 'warpline stats -r %s'.\n", part->title,
                part->summary);
    else
        summary_run(report, part->summary, &top.sink, &err);
}

/* Many jobs have such helpers, so they are worth a word only when nothing else was recorded. */
static void print_out_of_reach(FILE *out, const struct report *report)
{
    int64_t name = report_find_string(report, OUT_OF_REACH_SETTING);
    struct map shown = MAP_OF(1, bool);
    struct cursor *cursor = cursor_over(report, TABLE_SETTINGS, WITH_ALL);
    for (struct row_ref row; shown.count < ROWS_SHOWN && cursor_next(cursor, &row);) {
        int64_t value = row_value(row, COLUMN(setting_row, value));
        if (row_value(row, NAME) != name || map_find(&shown, &value))
            continue;
        map_get(&shown, &value, NULL);
        struct bytes text = { 0 };
        text_put_printable(&text, report_string(report, value), SIZE_MAX);
        fprintf(out, "Out of the recorder's reach: %.*s.\n", (int)text.count,
                (const char *)text.items);
        vec_free(&text);
    }
    cursor_free(cursor);
    map_free(&shown);
}

void recap_print(FILE *out, const struct report *report, bool shows_open)
{
    if (!print_counts(out, report)) {
        bool has_host_events =
            report_row_count(report, TABLE_OS_CALLS) || report_row_count(report, TABLE_CPU_SAMPLES);
        fprintf(out,
                "\nNothing was recorded%s: no CUDA or NVTX call was seen. 'warpline status' checks "
                "this machine.\n",
                has_host_events ? " but what the CPU did" : "");
        print_out_of_reach(out, report);
        if (own_rank() <= 0)
            print_top_rows(out, report,
                           &(struct part){ TABLE_CPU_SAMPLES, .title = "CPU samples",
                                           .summary = "cpu_func_sum" });
        return;
    }
    int64_t start, finish;
    report_extent(report, &start, &finish);
    fprintf(out, " over %s.\n", text_duration(finish - start).text);
    if (shows_open)
        open_screen_print(out, report);
    /* All of a job's ranks print into one log. */
    if (own_rank() > 0)
        return;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        print_top_rows(out, report, &parts[i]);
    if (own_rank() == 0 && report_row_count(report, TABLE_MPI_CALLS))
        fputs("\nThat is rank 0 alone. Give 'warpline analyze' the folder to compare the ranks.\n",
              out);
    fputc('\n', out);
}
