/* Plays the CUDA driver and a CUDA program over the stand-in for CUPTI. See steps.h. */
#include "cupti_double.h"
#include "steps.h"

#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>

static void start_cuda(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *tool = path ? dlopen(path, RTLD_LAZY) : NULL;
    int (*inject)(void) = tool ? dlsym(tool, "InitializeInjection") : NULL;
    if (inject && inject() != 1)
        errx(3, "the injection failed");
}

static void CUPTIAPI ignore(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data)
{
    (void)unused, (void)domain, (void)id, (void)data;
}

static void launch_one(void)
{
    double_launch(LAUNCH_FINISHES, 7);
}

static _Atomic long busy_threads;
static _Atomic bool must_end_threads;

static void *keep_launching(void *unused)
{
    while (!must_end_threads)
        double_launch(LAUNCH_FINISHES, SLOW_STREAM);
    busy_threads--;
    return unused;
}

static void *make_slow_context(void *milliseconds)
{
    double_make_context(1000 * (long)milliseconds);
    return NULL;
}

static void *copy_slowly(void *milliseconds)
{
    double_copy(1000 * (long)milliseconds);
    return NULL;
}

/* Returns once that thread is in the call. */
static void call_aside(void *(*call)(void *), long milliseconds)
{
    pthread_create(&(pthread_t){ 0 }, NULL, call, (void *)milliseconds);
    for (int waited = 0; !double_is_hazardous() && waited < 1000; waited++)
        usleep(1000);
}

static void *load_for_good(void *unused)
{
    for (;;)
        double_load_lazily(300);
    return unused;
}

static void *copy_for_good(void *microseconds)
{
    for (;;)
        double_copy((long)microseconds);
    return NULL;
}

static void await_tracing(bool wanted)
{
    for (int waited = 0; wanted ? !double_has_flushed_while_tracing() : double_is_tracing();
         waited++) {
        if (waited == 20000)
            errx(4, "CUPTI was never switched %s", wanted ? "on" : "off");
        usleep(1000);
    }
}

/* Prints whether CUPTI was detached within that time. */
static void repeat_until_detached(void (*wait)(void), long milliseconds)
{
    for (; milliseconds && double_is_attached(); milliseconds--) {
        wait();
        usleep(1000);
    }
    dprintf(STDERR_FILENO, "CUPTI is %s\n", double_is_attached() ? "attached" : "detached");
}

static int capture_step(const char *name, long number)
{
    static nvtxRangeId_t ranges[8];
    if (is(name, "profiler_start") || is(name, "profiler_stop"))
        double_profiler(is(name, "profiler_start"));
    else if (is(name, "push") || is(name, "push_other"))
        nvtxRangePushA(is(name, "push") ? "r" : "other");
    else if (is(name, "pop"))
        nvtxRangePop();
    else if (is(name, "range_start"))
        ranges[number % 8] = nvtxRangeStartA("r");
    else if (is(name, "range_end"))
        nvtxRangeEnd(ranges[number % 8]);
    else if (is(name, "busy_threads"))
        for (busy_threads += number; number--;)
            pthread_create(&(pthread_t){ 0 }, NULL, keep_launching, NULL);
    else if (is(name, "end_busy_threads"))
        for (must_end_threads = true; busy_threads;)
            usleep(1000);
    else if (is(name, "loading_threads"))
        while (number--)
            pthread_create(&(pthread_t){ 0 }, NULL, load_for_good, NULL);
    else if (is(name, "copying_thread"))
        pthread_create(&(pthread_t){ 0 }, NULL, copy_for_good, (void *)number);
    else if (is(name, "unbegun"))
        while (number--)
            double_end_unbegun_call();
    else if (is(name, "context_aside"))
        call_aside(make_slow_context, number);
    else if (is(name, "copy_aside"))
        call_aside(copy_slowly, number);
    else if (is(name, "await_calm"))
        for (int waited = 0; double_is_hazardous() && waited < 20000; waited++)
            usleep(1000);
    else if (is(name, "await_detach"))
        repeat_until_detached(double_synchronize, number);
    else if (is(name, "await_detach_on_events"))
        repeat_until_detached(double_wait_for_event, number);
    else if (is(name, "stamp_early"))
        double_stamp_early(1000000 * number);
    else if (is(name, "copy"))
        double_copy(1000 * number);
    else if (is(name, "await_rest") || is(name, "await_capture"))
        await_tracing(is(name, "await_capture"));
    else
        return 0;
    return 1;
}

static int step(const char *name, long number)
{
    static unsigned stream = 7;
    CUpti_SubscriberHandle handle;
    if (is(name, "init"))
        start_cuda();
    else if (is(name, "stream"))
        stream = number;
    else if (is(name, "launch"))
        while (number--)
            double_launch(LAUNCH_FINISHES, stream);
    else if (is(name, "hang") || is(name, "untimed") || is(name, "stolen"))
        double_launch(is(name, "hang")      ? LAUNCH_HANGS
                      : is(name, "untimed") ? LAUNCH_UNTIMED
                                            : LAUNCH_UNRECORDED,
                      stream);
    else if (is(name, "exit_on"))
        signal((int)number, _exit);
    else if (is(name, "raise"))
        raise((int)number);
    else if (is(name, "launch_at_exit"))
        atexit(launch_one);
    else if (is(name, "execle"))
        execle("/bin/true", "true", NULL, environ);
    else if (is(name, "synchronize"))
        double_synchronize();
    else if (is(name, "graph"))
        double_launch_graph();
    else if (is(name, "getter"))
        double_get_device();
    else if (is(name, "subscribe"))
        dprintf(STDOUT_FILENO, "%d\n", cuptiSubscribe(&handle, ignore, NULL));
    else if (is(name, "finalize"))
        cuptiFinalize();
    else
        return capture_step(name, number);
    return 1;
}

int main(int argc, char **argv)
{
    return argc > 1 ? run_steps(argv, step) : 2;
}
