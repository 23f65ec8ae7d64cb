#include "collector/metrics/vitals.h"

#include "wire/ticks.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>

#define PERIOD (50 * MILLISECOND)

/* NVML's own numbers. */
enum {
    GRAPHICS_DIE = 0,
    SM_CLOCK = 1,
    MEMORY_CLOCK = 2,
    REASON_IDLE = 1
};

static const struct {
    uint64_t bit;
    const char *label;
} reasons[] = {
    { 0x80, "power brake" },       { 0x40, "hardware thermal slowdown" },
    { 0x08, "hardware slowdown" }, { 0x20, "thermal slowdown" },
    { 0x04, "power cap" },         { 0x10, "sync boost" },
};

struct vitals {
    void *nvml, *device;
    double highest_clock, unthrottled_clock;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    bool is_running;
    int64_t resumed_at;
    vital_list waiting;
};

const char *throttle_label(uint64_t throttles)
{
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (throttles & reasons[i].bit)
            return reasons[i].label;
    return "";
}

static double read_chosen(const struct vitals *vitals, const char *function, int choice)
{
    int (*get)(void *, int, unsigned *) = dlsym(vitals->nvml, function);
    unsigned value;
    return get && get(vitals->device, choice, &value) == 0 ? value : NAN;
}

/* `value` keeps its zeros where the GPU has no such thing. */
static bool read_plain(const struct vitals *vitals, const char *function, void *value)
{
    int (*get)(void *, void *) = dlsym(vitals->nvml, function);
    return get && get(vitals->device, value) == 0;
}

struct vitals *vitals_open(const char *uuid, struct error *err)
{
    void *nvml = dlopen(NVML_LIBRARY, RTLD_LAZY), *device = NULL;
    int (*start)(void) = nvml ? dlsym(nvml, "nvmlInit_v2") : NULL;
    int (*find)(const char *, void **) = nvml ? dlsym(nvml, "nvmlDeviceGetHandleByUUID") : NULL;
    if (!start || !find) {
        error_set(err, "cannot load " NVML_LIBRARY);
        error_hint(err, "it comes with the driver; a container needs 'utility' in "
                        "NVIDIA_DRIVER_CAPABILITIES");
        return NULL;
    }
    char *name = xasprintf("GPU-%s", uuid);
    int code = start();
    code = code ? code : find(name, &device);
    free(name);
    if (code) {
        error_set(err, "NVML does not offer this GPU (error %d)", code);
        error_hint(err, "check that nvidia-smi lists it, and that it is not a MIG instance");
        return NULL;
    }
    struct vitals *vitals = xcalloc(1, sizeof *vitals);
    *vitals = (struct vitals){ nvml, device, .lock = PTHREAD_MUTEX_INITIALIZER,
                               .stopping = PTHREAD_COND_INITIALIZER };
    vitals->highest_clock = read_chosen(vitals, "nvmlDeviceGetMaxClockInfo", SM_CLOCK);
    return vitals;
}

/* The best clock that it kept unhindered shows any limit that an administrator set. */
static void judge_throttling(struct vitals *vitals, struct vital_signs *signs)
{
    uint64_t active = 0;
    double clock = signs->values[SERIES_SM_CLOCK];
    read_plain(vitals, "nvmlDeviceGetCurrentClocksThrottleReasons", &active);
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        signs->throttles |= active & reasons[i].bit;
    if (!signs->throttles && !(active & REASON_IDLE) && clock > vitals->unthrottled_clock)
        vitals->unthrottled_clock = clock;
    signs->full_clock =
        vitals->unthrottled_clock > clock ? vitals->unthrottled_clock : vitals->highest_clock;
    if (!(clock < signs->full_clock) || clock == vitals->unthrottled_clock)
        signs->throttles = 0;
}

static struct vital_signs read_signs(struct vitals *vitals, int64_t since)
{
    struct vital_signs signs = { since, clock_now(CLOCK_MONOTONIC) };
    unsigned milliwatts = 0;
    signs.values[SERIES_SM_CLOCK] = read_chosen(vitals, "nvmlDeviceGetClockInfo", SM_CLOCK);
    signs.values[SERIES_MEMORY_CLOCK] = read_chosen(vitals, "nvmlDeviceGetClockInfo", MEMORY_CLOCK);
    signs.values[SERIES_TEMPERATURE] =
        read_chosen(vitals, "nvmlDeviceGetTemperature", GRAPHICS_DIE);
    signs.values[SERIES_POWER] =
        read_plain(vitals, "nvmlDeviceGetPowerUsage", &milliwatts) ? milliwatts / 1000.0 : NAN;
    judge_throttling(vitals, &signs);
    return signs;
}

static void *keep_reading(void *context)
{
    struct vitals *vitals = context;
    int64_t last = vitals->resumed_at;
    pthread_mutex_lock(&vitals->lock);
    do {
        int64_t due = clock_now(CLOCK_REALTIME) + PERIOD;
        if (vitals->is_running)
            pthread_cond_timedwait(&vitals->stopping, &vitals->lock,
                                   &(struct timespec){ due / SECOND, due % SECOND });
        pthread_mutex_unlock(&vitals->lock);
        struct vital_signs signs = read_signs(vitals, last);
        last = signs.end;
        pthread_mutex_lock(&vitals->lock);
        vec_push(&vitals->waiting, signs);
    } while (vitals->is_running);
    pthread_mutex_unlock(&vitals->lock);
    return NULL;
}

void vitals_resume(struct vitals *vitals)
{
    pthread_mutex_lock(&vitals->lock);
    vitals->resumed_at = clock_now(CLOCK_MONOTONIC);
    vitals->is_running = pthread_create(&vitals->thread, NULL, keep_reading, vitals) == 0;
    pthread_mutex_unlock(&vitals->lock);
}

void vitals_pause(struct vitals *vitals)
{
    if (!vitals->is_running)
        return;
    pthread_mutex_lock(&vitals->lock);
    vitals->is_running = false;
    pthread_cond_signal(&vitals->stopping);
    pthread_mutex_unlock(&vitals->lock);
    pthread_join(vitals->thread, NULL);
}

void vitals_take(struct vitals *vitals, vital_list *readings)
{
    readings->count = 0;
    pthread_mutex_lock(&vitals->lock);
    vec_each (signs, &vitals->waiting)
        vec_push(readings, *signs);
    vitals->waiting.count = 0;
    pthread_mutex_unlock(&vitals->lock);
}

void vitals_close(struct vitals *vitals)
{
    if (!vitals)
        return;
    vitals_pause(vitals);
    vec_free(&vitals->waiting);
    free(vitals);
}
