#include "cli/recording.h"

#include "base/suggestion.h"
#include "cli/capture_flags.h"
#include "cli/feature.h"
#include "cli/graph_flag.h"
#include "cli/message.h"
#include "cli/presenting.h"
#include "collector/collector.h"
#include "collector/program.h"
#include "wire/settings.h"

enum wait_for {
    WAIT_ALL,
    WAIT_PRIMARY
};

struct settings {
    struct report_flags report;
    const char *cupti, *session, *graph_trace;
    bool memory_usage, all_apis, starts_later, detaches;
    word_list trace, variables;
    int wait, times_driver_calls;
    long stall_flush;
};

#define FIELD(name) offsetof(struct settings, name)

const struct flag recording_flags[] = {
    REPORT_FLAGS,
    { 't', "trace", FLAG_LIST, FIELD(trace), "WHAT",
      "any of cuda, nvtx, osrt, mpi, cublas and cudnn, or none; the first three by default" },
    { 'e', "env-var", FLAG_LIST, FIELD(variables), "A=B,C=D", "add to the program's environment" },
    { 0, "cuda-graph-trace", FLAG_TEXT, FIELD(graph_trace), "node|graph",
      "record each kernel of a graph (the default), or each launch as one event, which costs "
      "less" },
    { 0, "cuda-memory-usage", FLAG_BOOLEAN, FIELD(memory_usage), NULL,
      "record each allocation and memory pool" },
    { 0, "cuda-trace-all-apis", FLAG_BOOLEAN, FIELD(all_apis), NULL,
      "record every CUDA call, not only those that do work; costs more" },
    { 0, "cuda-api-level", FLAG_CHOICE, FIELD(times_driver_calls), "runtime|driver",
      "record the calls that the program makes (the default), or only the driver calls beneath "
      "them" },
    { 0, "cuda-detach", FLAG_BOOLEAN, FIELD(detaches), NULL,
      "leave CUPTI between captures, which saves its cost; for programs that use no graphs, and "
      "CUDA on one thread at a time" },
    { 0, "cuda-stall-flush", FLAG_NUMBER, FIELD(stall_flush), "MILLISECONDS",
      "when one operation holds back other streams' records for this long, save those and give up "
      "the times of what is still running; 30000 by default, 0 for never" },
    { 0, "cupti", FLAG_TEXT, FIELD(cupti), "PATH",
      "the CUPTI library, or its folder; by default the program's own, else the newest that the "
      "driver allows" },
    { 0, "wait", FLAG_CHOICE, FIELD(wait), "all|primary",
      "record until all that the program started has ended (the default), or only the program" },
    { 0, "session-new", FLAG_TEXT, FIELD(session), "NAME",
      "the name by which 'start' and 'stop' know it; with -o's placeholders" },
    { 0, "session", FLAG_TEXT, FIELD(session), "NAME" },
    { 'Y', "start-later", FLAG_BOOLEAN, FIELD(starts_later), NULL,
      "capture nothing until 'warpline start', as 'launch' does" },
    IGNORED_UNLESS('x', "stop-on-exit", BOOLEAN, "true",
                   "recording ends with the program; see --wait"),
    { 0 },
};

/* Job scripts name others too; those are worth a warning, not a lost run. */
static const struct trace_choice {
    const char *name;
    unsigned options;
    bool is_recorded;
} trace_choices[] = {
    { "cuda", RECORD_CUDA, true },
    { "cuda-sw", RECORD_CUDA, true },
    { "cuda-hw", RECORD_CUDA, true },
    { "nvtx", RECORD_NVTX, true },
    { "nccl", RECORD_CUDA | RECORD_NVTX, true }, /* Its kernels, and its own NVTX ranges. */
    { "none", 0, true },
    { "cusolver", RECORD_CUDA },
    { "cusparse", RECORD_CUDA },
    { "openacc", RECORD_CUDA },
    { "cusolver-verbose", RECORD_CUDA },
    { "cusparse-verbose", RECORD_CUDA },
    { "cudla" },
    { "gds" },
    { "nvvideo" },
    { "opengl" },
    { "opengl-annotations" },
    { "openmp" },
    { "oshmem" },
    { "python-gil" },
    { "syscall" },
    { "ucx" },
    { "vulkan" },
    { "vulkan-annotations" },
};

static const struct feature *const features[] = {
#define FEATURE(name) &feature_##name,
#include "features.def"
#undef FEATURE
    NULL,
};

const struct flag_group *const recording_groups[] = {
    &capture_flags,
    &flight_flags,
#define FEATURE(name) &feature_##name.group,
#include "features.def"
#undef FEATURE
    NULL,
};

static int choose_trace(const struct command *command, const char *name, unsigned *options,
                        text_list *warnings)
{
    struct suggestion suggestion = { .typed = name };
    for (const struct feature *const *feature = features; *feature; feature++)
        for (const char *const *own = (*feature)->trace_names; own && *own; own++) {
            if (strcmp(*own, name) == 0)
                return 0;
            suggestion_offer(&suggestion, *own);
        }
    for (size_t i = 0; i < COUNT_OF(trace_choices); i++) {
        const struct trace_choice *choice = &trace_choices[i];
        suggestion_offer(&suggestion, choice->name);
        if (strcmp(choice->name, name) != 0)
            continue;
        *options |= choice->options;
        if (!choice->is_recorded)
            vec_push(
                warnings,
                xasprintf("-t %s was asked for, but Warpline does not record those calls", name));
        return 0;
    }
    if (suggestion.best)
        return usage_error(command, "-t does not know '%s' (did you mean '%s'?)", name,
                           suggestion.best);
    return usage_error(command, "-t takes cuda, nvtx, osrt, mpi, cublas, cudnn or none, not '%s'",
                       name);
}

static int check_variables(const struct command *command, const struct settings *settings)
{
    vec_each (variable, &settings->variables)
        if (**variable == '=' || !strchr(*variable, '='))
            return usage_error(
                command, "-e takes NAME=VALUE, not '%s'; export a value that holds a comma instead",
                *variable);
    return 0;
}

static int choose_options(const struct command *command, const struct settings *settings,
                          struct recording_plan *plan)
{
    plan->options = (settings->trace.count ? 0 : RECORD_CUDA | RECORD_NVTX) |
                    (settings->all_apis ? RECORD_ALL_APIS : 0) |
                    (settings->times_driver_calls ? RECORD_DRIVER_CALLS_ONLY : 0) |
                    (settings->detaches ? RECORD_DETACHING : 0) |
                    (settings->memory_usage ? RECORD_MEMORY : 0);
    vec_each (name, &settings->trace)
        if (choose_trace(command, *name, &plan->options, &plan->warnings))
            return EXIT_USAGE;
    if (settings->graph_trace && graph_flag_plan(command, settings->graph_trace, plan))
        return EXIT_USAGE;
    int status = check_variables(command, settings);
    for (const struct feature *const *feature = features; *feature && !status; feature++)
        status = (*feature)->plan(command, plan);
    vec_push(&plan->warnings, NULL);
    return status;
}

static void tell(const struct error *news)
{
    message(SEVERITY_WARNING, "%s; %s", news->cause, news->remedy);
}

static void tell_how_grave(enum severity severity, const struct error *news)
{
    message(severity, "%s%s%s", news->cause, *news->remedy ? "; " : "", news->remedy);
}

static int record(const struct settings *settings, char **arguments,
                  const struct recording_plan *plan, const struct capturing *capturing)
{
    bool is_plain =
        !plan_has_timing(&capturing->plan) && !settings->session && !capturing->starts_later;
    struct collection collection = {
        arguments,
        { plan->options & ~(is_plain ? RECORD_DETACHING : 0), settings->stall_flush,
          settings->cupti, settings->variables.items, settings->variables.count },
        settings->report.output,
        settings->report.overwrite,
        settings->wait == WAIT_ALL,
        (const char *const *)plan->warnings.items,
        tell,
        plan->companions,
        is_plain ? NULL : capturing,
    };
    struct collected collected;
    struct error err;
    if (collect(&collection, &collected, &err) < 0)
        return message_failure(&err);
    if (is_plain)
        present_report(collected.file.fd, collected.file.path, capturing->plan.afterwards);
    free(collected.file.path);
    return program_pass_on(collected.wait_status);
}

static int plan_captures(const struct command *command, const struct settings *settings,
                         struct capturing *capturing, unsigned *options)
{
    const struct capture_plan *plan = &capturing->plan;
    if (capture_flags_plan(command, &settings->report, &capturing->plan))
        return EXIT_USAGE;
    if (plan->trigger == TRIGGER_RANGE && !*plan->range)
        return usage_error(command, "-c nvtx needs the name of a range, as in '-p step'");
    capturing->starts_later |= settings->starts_later || capture_flags_await_start();
    capturing->session = settings->session                      ? settings->session
                         : strcmp(command->name, "launch") == 0 ? "session-%p"
                                                                : "profile-%p";
    /* A trigger has to be seen, whatever -t leaves out. */
    if (*plan->range || *plan->slow_range)
        *options |= RECORD_NVTX;
    if (plan->trigger == TRIGGER_PROFILER_API && !(*options & RECORD_CUDA))
        *options |= RECORD_CUDA | RECORD_FACTS_ONLY;
    return 0;
}

int recording_run(const struct command *command, int argc, char **argv, bool starts_later)
{
    struct settings settings = { .stall_flush = 30000 };
    size_t count;
    char **arguments = options_parse(command, argc, argv, &settings, &count);
    struct recording_plan plan = { .trace = &settings.trace, .cupti = settings.cupti };
    struct capturing capturing = { .starts_later = starts_later,
                                   .tell = tell_how_grave,
                                   .present = present_reports };
    int status = choose_options(command, &settings, &plan);
    if (status == 0)
        status = plan_captures(command, &settings, &capturing, &plan.options);
    if (status == 0 && !count)
        status = usage_error(command, "name the program to record, as in 'warpline %s ./a.out'",
                             command->name);
    if (status == 0)
        status = record(&settings, arguments, &plan, &capturing);
    else
        vec_each (companion, &plan.companions)
            if ((*companion)->free)
                (*companion)->free(*companion);
    vec_each (warning, &plan.warnings)
        free(*warning);
    vec_free(&plan.warnings);
    vec_free(&plan.companions);
    return status;
}
