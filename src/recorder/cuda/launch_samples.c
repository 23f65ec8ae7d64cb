/* Samples the GPU's performance monitors through each launch that `kernels` chose (PmSampling). */
#include "base/time_units.h"
#include "gpu/pm_sampler.h"
#include "recorder/counters/observer.h"
#include "recorder/cuda/extension.h"
#include "recorder/emit.h"
#include "wire/gpu_watch.h"

#include <math.h>

#define CAPACITY 4096
/* Starting and stopping take milliseconds, in which samples come too. */
#define BUFFERED_SAMPLES (5 * CAPACITY)
/* An automatic interval grows in steps, since each change takes a fifth of a second. */
#define SHORTEST_INTERVAL (2 * MICROSECOND)
#define INTERVAL_STEP 4
#define MOST_AUTOMATIC_SAMPLES 512
#define DURATION_IF_UNKNOWN (4 * MILLISECOND)
#define IDLE_SAMPLES_AT_END 32

static int64_t chosen_interval, configured_interval;
static struct pm_sampler *sampler;
static uint32_t sampled_device;
static struct pm_image image;
static bool is_sampling, has_failed;

static int64_t interval_for(const struct observed_launch *launch)
{
    int64_t duration = launch->duration ? launch->duration : DURATION_IF_UNKNOWN;
    int64_t interval = SHORTEST_INTERVAL;
    while (duration / interval > MOST_AUTOMATIC_SAMPLES)
        interval *= INTERVAL_STEP;
    return chosen_interval ? chosen_interval : interval;
}

static void close_sampler(void)
{
    pm_sampler_close(sampler);
    free(image.data);
    sampler = NULL;
    image = (struct pm_image){ 0 };
    configured_interval = 0;
}

static int get_ready(const struct observed_launch *launch, struct error *err)
{
    uint32_t device = 0;
    cupti.GetDeviceId(launch->context, &device);
    if (device != sampled_device)
        close_sampler();
    sampled_device = device;
    if (!sampler && !(sampler = pm_sampler_open(&cupti.library, (int)device, err)))
        return -1;
    int64_t interval = interval_for(launch);
    if (interval != configured_interval &&
        pm_sampler_configure(sampler, interval, BUFFERED_SAMPLES, err) < 0)
        return -1;
    configured_interval = interval;
    return image.data ? 0 : pm_image_create(sampler, CAPACITY, &image, err);
}

static void give_up(const struct error *err)
{
    emit_note(SEVERITY_WARNING, "PmSampling has no samples: %s; %s", err->cause, err->remedy);
    close_sampler();
    has_failed = true;
}

static void begin(const struct observed_launch *launch)
{
    struct error err;
    is_sampling =
        !has_failed && get_ready(launch, &err) == 0 && pm_sampler_start(sampler, &err) == 0;
    if (!is_sampling && !has_failed)
        give_up(&err);
}

static void emit_sample(int64_t result, const struct pm_sample *sample, int64_t origin)
{
    for (size_t series = 0; series < PM_SERIES_COUNT; series++) {
        struct result_sample_row row = { .correlation = result,
                                         .name = TEXT(gpu_series_labels[series].name),
                                         .offset = sample->start - origin,
                                         .length = sample->end - sample->start,
                                         .value = sample->values[series],
                                         .unit = TEXT(gpu_series_labels[series].unit) };
        if (isfinite(row.value))
            emit_row(TABLE_RESULT_SAMPLES, ROW_TIMELESS, &row.event);
    }
}

/* The launch is where the SMs are active. False if the samples miss it, or end before it does. */
static bool emit_samples(int64_t result)
{
    int64_t origin = 0, idle = 0;
    for (size_t i = 1; i < image.count && idle < IDLE_SAMPLES_AT_END; i++) {
        struct pm_sample sample;
        if (!pm_image_read(sampler, &image, i, &sample))
            continue;
        if (sample.values[SERIES_SM_ACTIVE] > 0) {
            origin = origin ? origin : sample.start;
            idle = 0;
            emit_sample(result, &sample, origin);
        } else {
            idle += origin != 0;
        }
    }
    return origin && (idle || image.count < CAPACITY - 1);
}

static void end(const struct observed_launch *launch)
{
    if (!is_sampling)
        return;
    struct error err;
    pm_sampler_stop(sampler);
    int status = pm_sampler_decode(sampler, &image, &err);
    if (status < 0)
        return give_up(&err);
    emit_loss(status == PM_OVERFLOWED || !emit_samples(launch->result),
              "launches were not PM-sampled from start to end; choose a --pm-sampling-interval of "
              "about a hundredth of their duration");
    pm_image_clear(sampler, &image);
    if (status == PM_OVERFLOWED)
        configured_interval = 0;
}

static bool start(void)
{
    static const struct launch_observer observer = { begin, end };
    const char *interval = getenv(PM_SAMPLING_VARIABLE);
    if (!interval)
        return false;
    chosen_interval = strtoll(interval, NULL, 10);
    counters_observe(&observer);
    return true;
}

CUDA_EXTENSION(launch_samples) = { .start = start };
