#include "recorder/stacks/backtrace.h"

#include "recorder/emit.h"
#include "recorder/lane.h"
#include "recorder/stacks/sites.h"
#include "wire/backtraces.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define TIMED_DEPTH 4

struct sent_stack {
    size_t count;
    uint16_t sites[MAX_SENT_FRAMES];
};

static int64_t thresholds[CALL_GROUPS];
static struct python python;
static int (*python_is_running)(void);
static void *(*python_thread_state)(void);

static _Thread_local struct {
    unsigned depth;
    int64_t began[TIMED_DEPTH];
} timed_calls;

/* Only a thread's own frames are read, and they stay as they are until it returns to them. */
static bool read_here(const struct python *unused, uint64_t address, void *out, size_t size)
{
    (void)unused;
    memcpy(out, (const void *)address, size);
    return true;
}

static void find_python(void)
{
    python = (struct python){ read_here, (uintptr_t)dlsym(RTLD_DEFAULT, PYTHON_RUNTIME_SYMBOL) };
    if (!python.runtime)
        return;
    if (!python_open(&python, (uintptr_t)dlsym(RTLD_DEFAULT, PYTHON_VERSION_SYMBOL),
                     dlsym(RTLD_DEFAULT, PYTHON_3_10_SYMBOL))) {
        emit_note(
            SEVERITY_WARNING,
            "stacks have no Python frames, because Warpline reads only CPython " PYTHON_VERSIONS);
        return;
    }
    python_is_running = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    python_thread_state =
        python_is_running ? dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState") : NULL;
}

static void read_settings(void)
{
    char *text = getenv(BACKTRACES_VARIABLE);
    if (text && strtol(text, &text, 10))
        find_python();
    for (enum call_group group = 0; group < CALL_GROUPS; group++)
        thresholds[group] = text && *text ? strtoll(text, &text, 10) : NO_BACKTRACE;
}

static enum call_group group_of(const char *call)
{
    if (strstr(call, "Launch"))
        return GROUP_KERNEL;
    if (strstr(call, "Synchronize") || strstr(call, "Wait"))
        return GROUP_SYNC;
    bool is_memory = strstr(call, "Mem") || strstr(call, "lloc") || strstr(call, "Free") ||
                     strstr(call, "HostRegister") || strstr(call, "HostUnregister");
    return is_memory ? GROUP_MEMORY : GROUP_OTHER;
}

int64_t backtrace_threshold(const char *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return thresholds[group_of(call)];
}

static bool is_full(const struct sent_stack *stack)
{
    return stack->count == MAX_SENT_FRAMES - 1;
}

/* Returns whether it came to the thread's first frame. */
static __attribute__((noinline)) bool add_native_frames(struct sent_stack *stack,
                                                        struct sites *sites, bool stops_at_python)
{
    struct registers registers = { 0 };
    registers_read(&registers);
    /* Nothing below the stack pointer need be mapped, and a coroutine's stack has unknown bounds.
     */
    uint64_t unused = registers.values[REGISTER_SP] - sites->stack.address;
    if (unused >= sites->stack.size)
        return false;
    const struct stack_memory memory = { sites->stack.address + unused, sites->stack.size - unused,
                                         sites->stack.bytes + unused };
    enum step step = STEP_TAKEN;
    bool is_exact = true;
    for (int steps = 0; step == STEP_TAKEN && steps < MAX_SENT_FRAMES - 1; steps++) {
        uint16_t number = sites_native(sites, registers.values[REGISTER_IP] - !is_exact,
                                       python_thread_state ? &python : NULL);
        const struct site *site = &sites->sites[number];
        if (number == TRUNCATED_SITE || (site->is_python && stops_at_python))
            return false;
        if (stack->count || !site->is_tool)
            stack->sites[stack->count++] = number;
        is_exact = site->rule.follows_signal;
        step = rule_apply(&site->rule, &memory, &registers);
    }
    return step == STEP_AT_ROOT;
}

static bool add_python_frames(struct sent_stack *stack, struct sites *sites, uint64_t frame)
{
    struct python_position position;
    while (!is_full(stack) && python_next_position(&python, &frame, &position)) {
        struct python_site site;
        if (!python_site_at(&python, position, &site))
            return false;
        stack->sites[stack->count++] = sites_python(sites, &python, &site);
    }
    return !frame;
}

static void send_stack(const struct sent_stack *stack)
{
    struct lane *lane = lane_of_thread();
    size_t size = stack->count * sizeof *stack->sites;
    struct timed_record *record =
        lane_reserve(lane, RECORD_STACK, sizeof *record + size, stack->count);
    if (!record)
        return;
    memcpy(record + 1, stack->sites, size);
    lane_commit(lane, record);
}

/* Python's frames take the place of the interpreter's own, and of all that called it. */
static void send_backtrace(void)
{
    int saved_errno = errno;
    struct sites *sites = guest_is_resting() ? NULL : sites_of_thread();
    if (sites) {
        bool in_python = python_thread_state && python_is_running();
        uint64_t frame =
            in_python ? python_top_frame(&python, (uintptr_t)python_thread_state()) : 0;
        struct sent_stack stack;
        stack.count = 0;
        bool is_whole = add_native_frames(&stack, sites, frame);
        if (frame)
            is_whole = add_python_frames(&stack, sites, frame);
        if (!is_whole)
            stack.sites[stack.count++] = TRUNCATED_SITE;
        send_stack(&stack);
    }
    errno = saved_errno;
}

void backtrace_call_begins(int64_t threshold)
{
    if (!threshold)
        send_backtrace();
    else
        timed_calls.began[timed_calls.depth++ % TIMED_DEPTH] = clock_now(CLOCK_MONOTONIC);
}

void backtrace_call_ends(int64_t threshold)
{
    if (threshold && timed_calls.depth &&
        clock_now(CLOCK_MONOTONIC) - timed_calls.began[--timed_calls.depth % TIMED_DEPTH] >=
            threshold)
        send_backtrace();
}

void backtrace_send_address(uint64_t address)
{
    int saved_errno = errno;
    struct sites *sites = sites_of_thread();
    uint16_t site =
        sites ? sites_native(sites, address, python_thread_state ? &python : NULL) : TRUNCATED_SITE;
    if (site != TRUNCATED_SITE)
        send_stack(&(struct sent_stack){ 1, { site } });
    errno = saved_errno;
}
