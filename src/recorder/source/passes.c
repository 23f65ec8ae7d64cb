/* Measures the instructions of the launches that `kernels` finds again, one way in each run. */
#include "recorder/counters/checkpoint.h"
#include "recorder/counters/host_copies.h"
#include "recorder/counters/observer.h"
#include "recorder/counters/operation.h"
#include "recorder/cuda/callbacks.h"
#include "recorder/cuda/extension.h"
#include "recorder/emit.h"
#include "recorder/source/counting.h"
#include "recorder/source/interval.h"
#include "recorder/source/sampling.h"
#include "recorder/source/source_api.h"
#include "recorder/source/spool.h"
#include "schema/source_values.h"
#include "wire/code_spool.h"
#include "wire/ticks.h"

#include <stdio.h>
#include <stdlib.h>

/* A short kernel is run again, from the same memory, until it has given enough samples. */
#define ENOUGH_SAMPLES 500
#define SURELY_ENOUGH_EXPECTED 4000
#define MOST_RUNS 64
/* Restoring a full GPU from the host takes seconds each time. */
#define LONGEST_REPEATING (10 * SECOND)

static struct {
    int way, interval;
    bool has_api;
} settings;

static struct {
    CUptiResult status;
    int exponent;
    struct checkpoint before;
} pass;

static void begin_sampling(const struct observed_launch *launch)
{
    pass.exponent =
        settings.interval < 0 ? interval_exponent(launch) : FINEST_EXPONENT + settings.interval;
    struct refusal ignored; /* With no checkpoint, it runs once. */
    if (launch->may_repeat && launch->duration &&
        interval_expected_samples(launch, pass.exponent) < SURELY_ENOUGH_EXPECTED &&
        !host_copies_are_needed(&launch->operation->kernel))
        checkpoint_save(&pass.before, launch->context, &ignored);
    pass.status = sampling_begin(launch->context, pass.exponent);
}

static bool run_again(const struct observed_launch *launch, struct sample_tally *tally)
{
    struct refusal refusal;
    if (checkpoint_restore(&pass.before, &refusal)) {
        pass.status = sampling_begin(launch->context, pass.exponent);
        /* Even if that failed: the program expects the kernel's results. */
        bool ran = driver_did(operation_issue(launch->operation), "run a kernel again", &refusal);
        driver.cuCtxSynchronize();
        if (!pass.status)
            pass.status = sampling_end(launch->context, launch->result, tally);
        if (ran)
            return true;
    }
    emit_note(SEVERITY_ERROR, "%s", refusal.text);
    return false;
}

static void end_sampling(const struct observed_launch *launch, struct source_pass_row *row)
{
    struct sample_tally tally = { 0 };
    pass.status = sampling_end(launch->context, launch->result, &tally);
    int64_t deadline = clock_now(CLOCK_MONOTONIC) + LONGEST_REPEATING;
    while (!pass.status && checkpoint_is_held(&pass.before) && tally.kept < ENOUGH_SAMPLES &&
           row->runs < MOST_RUNS && clock_now(CLOCK_MONOTONIC) < deadline &&
           run_again(launch, &tally))
        row->runs++;
    row->interval = (int64_t)1 << pass.exponent;
    row->dropped = tally.dropped;
}

static const char *remedy_for(CUptiResult status)
{
    if (!settings.has_api)
        return "that needs CUPTI 12.4 or later; name one with --cupti";
    switch (status) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
        return "run as root, or have the nvidia module loaded with "
               "NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_HARDWARE_BUSY:
        return "stop the other profiler or monitor on this GPU, such as DCGM";
    case CUPTI_ERROR_OUT_OF_MEMORY:
        return "leave some of the GPU's memory free, or raise --sampling-interval";
    default:
        return "MPS, vGPU and confidential computing forbid it; otherwise try another --cupti";
    }
}

static void begin(const struct observed_launch *launch)
{
    if (!settings.has_api)
        pass.status = CUPTI_ERROR_API_NOT_IMPLEMENTED;
    else if (settings.way == SOURCE_SAMPLING)
        begin_sampling(launch);
    else
        pass.status = counting_begin(launch->context);
}

static void end(const struct observed_launch *launch)
{
    struct source_pass_row row = { .correlation = launch->result, .way = settings.way, .runs = 1 };
    if (!pass.status && settings.way == SOURCE_SAMPLING)
        end_sampling(launch, &row);
    else if (!pass.status)
        pass.status = counting_end(launch->context, launch->result);
    checkpoint_free(&pass.before);

    char failure[512];
    if (pass.status) {
        snprintf(failure, sizeof failure, "CUPTI refused with %s; %s", cupti_describe(pass.status),
                 remedy_for(pass.status));
        row.name = TEXT(failure);
    }
    emit_row(TABLE_SOURCE_PASSES, ROW_TIMELESS, &row.event);
}

static bool start(void)
{
    static const struct launch_observer observer = { begin, end };
    char *text = getenv(SOURCE_VARIABLE);
    if (!text)
        return false;
    settings.way = (int)strtol(text, &text, 10);
    settings.interval = (int)strtol(text, &text, 10);
    spool_use(text + (*text == ' '));
    counters_observe(&observer);
    settings.has_api = source_api_load();
    callbacks_turn_on(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    callbacks_turn_on(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    return settings.has_api;
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    if (domain != CUPTI_CB_DOMAIN_RESOURCE)
        return;
    const CUpti_ResourceData *resource = data;
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
        const CUpti_ModuleResourceData *module = resource->resourceDescriptor;
        spool_module(module->pCubin, module->cubinSize);
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        sampling_leave(resource->context);
    }
}

CUDA_EXTENSION(source_passes) = { start, on_callback };
