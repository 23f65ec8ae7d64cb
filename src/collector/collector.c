#include "collector/collector.h"

#include "base/bytes.h"
#include "collector/capture/session.h"
#include "collector/processes.h"
#include "collector/program.h"
#include "collector/rank_claim.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define DRAIN_MILLISECONDS 10
#define CHECKPOINT_PERIOD (200 * MILLISECOND)
/* While nothing ends, only the lengths of running events change; that matters ever less. */
#define LONGEST_QUIET_PERIOD (60 * SECOND)
#define SILENT_WAIT SECOND

struct collector {
    const struct collection *collection;
    struct clock clock;
    struct listener listener;
    struct program program;
    struct utsname system;
    struct source source;
    char *command;
    struct writer *writer;
    struct processes processes;
    struct conductor *conductor; /* With the session, NULL for a plain recording. */
    struct session *session;
    int64_t reviewed_at, written_at, news_at, program_ended_at;
    bool has_failed, has_announced_wait, has_reports_to_present;
};

static char *join_words(char *const *words)
{
    struct bytes line = { 0 };
    for (; *words; words++) {
        bytes_put_string(&line, *words);
        vec_push(&line, words[1] ? ' ' : '\0');
    }
    return (char *)line.items;
}

static void describe_source(struct collector *collector)
{
    uname(&collector->system);
    collector->source = (struct source){
        collector->system.nodename,
        "Warpline " WARPLINE_VERSION,
        "its recording was killed, ran out of disk space, or is still going",
        collector->clock.epoch,
        0,
    };
}

static void write_first_facts(struct collector *collector)
{
    const struct collection *collection = collector->collection;
    const char *command = collector->command;
    collector->writer = collector->processes.writer;
    processes_add_program(&collector->processes, collector->program.pid,
                          basename(collection->arguments[0]), command);
    writer_setting(collector->writer, "command", command);
    rank_claim_write(collector->writer);
    for (const char *const *warning = collection->warnings; *warning; warning++)
        writer_note(collector->writer, 0, SEVERITY_WARNING, *warning);
}

static void note_write(struct collector *collector, int status, struct error *err)
{
    if (status < 0 && !collector->has_failed) {
        error_hint(err, "it keeps what was written so far, and the program is not affected");
        collector->collection->tell(err);
        collector->has_failed = true;
    }
}

static void checkpoint(struct collector *collector, int64_t now)
{
    collector->reviewed_at = now;
    processes_review(&collector->processes, now);
    if (processes_take_news(&collector->processes) || writer_has_news(collector->writer))
        collector->news_at = now;
    if (now - collector->written_at < MIN((now - collector->news_at) / 8, LONGEST_QUIET_PERIOD))
        return;
    collector->written_at = now;
    processes_snapshot(&collector->processes, now);
    struct error err;
    note_write(collector, writer_checkpoint(collector->writer, &err), &err);
}

static void admit_arrivals(struct collector *collector, int64_t now)
{
    for (struct arrival arrival; listener_next(&collector->listener, &arrival);)
        processes_admit(&collector->processes, arrival, now);
}

static bool is_over(struct collector *collector, int64_t now)
{
    const struct program *program = &collector->program;
    if (!program->has_ended) {
        collector->program_ended_at = now;
        return false;
    }
    if (!program->has_descendants || program->was_interrupted ||
        !collector->collection->waits_for_descendants)
        return true;
    if (now - collector->program_ended_at > SILENT_WAIT && !collector->has_announced_wait) {
        struct error news;
        error_set(&news, "the program has ended, but processes that it started are still running");
        error_hint(&news, "waiting for them (press Ctrl-C to stop, or pass --wait primary)");
        collector->collection->tell(&news);
        collector->has_announced_wait = true;
    }
    return false;
}

static void set_companion(struct collector *collector, struct companion *companion, bool on,
                          int64_t now)
{
    if (on && !companion->is_resumed && companion->resume)
        companion->resume(companion, &collector->processes, now);
    if (!on && companion->is_resumed && companion->pause)
        companion->pause(companion, &collector->processes, now);
    companion->is_resumed = on;
}

static void keep_companions_in_step(struct collector *collector, int64_t now)
{
    enum stage stage = collector->conductor ? collector->conductor->stage : STAGE_CAPTURING;
    bool is_near = stage == STAGE_ARMED || stage == STAGE_STARTING;
    vec_each (companion, &collector->collection->companions)
        set_companion(collector, *companion,
                      stage == STAGE_CAPTURING || (is_near && (*companion)->starts_early), now);
}

/* True if a plan is over, and its reports are ours to present. */
static bool serve_session(struct collector *collector, int64_t now)
{
    session_take_requests(collector->session, now);
    /* One may have come since `now`, and to stop as of then would cut off what the program did. */
    bool are_taken = session_serve(collector->session, clock_update(&collector->clock));
    if (collector->conductor->stage != STAGE_DONE)
        return false;
    conductor_conclude(collector->conductor);
    return !are_taken;
}

static void present(const struct collector *collector)
{
    const struct conductor *conductor = collector->conductor;
    collector->collection->capturing->present(&conductor->archive.written,
                                              conductor->plan.afterwards);
}

static int64_t follow_to_the_end(struct collector *collector)
{
    struct pollfd events[] = { { collector->program.signal_fd, POLLIN, 0 } };
    for (bool is_behind = false;;) {
        poll(events, COUNT_OF(events), is_behind ? 0 : DRAIN_MILLISECONDS);
        program_follow(&collector->program);
        int64_t now = clock_update(&collector->clock);
        admit_arrivals(collector, now);
        if (is_over(collector, now))
            return now;
        is_behind = processes_drain(&collector->processes);
        /* Afterwards, since the calls made while waking tell which work came before a capture. */
        if (collector->conductor)
            conductor_direct(collector->conductor, now = clock_update(&collector->clock));
        keep_companions_in_step(collector, now);
        vec_each (companion, &collector->collection->companions)
            if ((*companion)->is_resumed && (*companion)->poll)
                (*companion)->poll(*companion, &collector->processes, now);
        if (now - collector->reviewed_at >= CHECKPOINT_PERIOD - DRAIN_MILLISECONDS * MILLISECOND)
            checkpoint(collector, now);
        if (collector->conductor) {
            conductor_review(collector->conductor, now, is_behind);
            if (serve_session(collector, now))
                present(collector);
        }
    }
}

/* A little at a time, so that a flight recording keeps to its size. */
static void drain_backlog(struct collector *collector)
{
    if (!collector->conductor || !collector->conductor->plan.keep_bytes)
        return;
    vec_each (process, &collector->processes.live)
        if (process->inbox)
            inbox_ignore_later_chunks(process->inbox);
    while (processes_drain(&collector->processes))
        archive_step(&collector->conductor->archive, clock_update(&collector->clock), true);
}

static void end_report(struct collector *collector, int64_t now)
{
    const struct program *program = &collector->program;
    vec_each (companion, &collector->collection->companions)
        set_companion(collector, *companion, false, now);
    drain_backlog(collector);
    processes_finish(&collector->processes, now);
    if (program->has_descendants)
        writer_note(
            collector->writer, 0, SEVERITY_WARNING,
            "recording stopped while processes that the program started were still running");
    char *unfinished = NULL;
    if (WIFSIGNALED(program->wait_status)) {
        int number = WTERMSIG(program->wait_status);
        unfinished =
            xasprintf("the program was ended by signal %d (%s)", number, strsignal(number));
    } else if (collector->processes.any_was_cut_off ||
               WEXITSTATUS(program->wait_status) == 128 + SIGKILL) {
        unfinished = xstrdup(PROCESS_WAS_KILLED);
    }
    struct error err;
    if (collector->conductor) {
        conductor_finish(collector->conductor, unfinished);
        collector->has_reports_to_present = serve_session(collector, now);
        if (!collector->conductor->archive.plan) {
            error_set(&err, "there is no report, since no capture was started");
            error_hint(&err, "run 'warpline start' while the program runs");
            collector->collection->tell(&err);
        }
    } else {
        collector->source.unfinished = unfinished;
        note_write(collector, writer_finish(collector->writer, &collector->source, &err), &err);
    }
    free(unfinished);
}

static int prepare_program(struct collector *collector, struct error *err)
{
    struct record_settings settings = collector->collection->settings;
    settings.options |= collector->clock.uses_cycles ? RECORD_CYCLE_TICKS : 0;
    settings.options |= collector->collection->capturing ? RECORD_BY_ORDERS : 0;
    environment_changes changes = { 0 };
    int status = injection_environment(&settings, collector->listener.name, &changes, err);
    vec_each (companion, &collector->collection->companions)
        if (status == 0 && (*companion)->prepare)
            status = (*companion)->prepare(*companion, &changes, err);
    const struct capturing *capturing = collector->collection->capturing;
    if (capturing && capturing->plan.trigger && !capturing->plan.delay && !capturing->starts_later)
        vec_push(&changes, xasprintf(TRIGGER_VARIABLE "=%d %s", capturing->plan.trigger,
                                     capturing->plan.range));
    vec_push(&changes, NULL);
    if (status == 0)
        status = program_prepare(&collector->program, collector->collection->arguments,
                                 changes.items, err);
    injection_free(&changes);
    return status;
}

/* Each recorded process costs a descriptor. The program has forked, and keeps the old limit. */
static void allow_many_processes(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

static int begin_report(struct collector *collector, struct recording_file *file, struct error *err)
{
    const struct collection *collection = collector->collection;
    if (report_file_create(file, collection->output, collector->program.pid, collection->overwrite,
                           err) < 0)
        return -1;
    collector->processes.writer = writer_new(file->fd, &collector->source);
    write_first_facts(collector);
    return 0;
}

static int begin_session(struct collector *collector, struct error *err)
{
    const struct capturing *capturing = collector->collection->capturing;
    collector->conductor = conductor_new(&collector->processes, &collector->program,
                                         &collector->source, capturing->tell);
    write_first_facts(collector);
    collector->session = session_open(capturing->session, collector->command, collector->conductor,
                                      capturing->starts_later ? &capturing->plan : NULL, err);
    if (!collector->session)
        return -1;
    /* Passed on before the first `start`, it would end the program. */
    if (plan_keeps_last(&capturing->plan))
        collector->program.kept_signal = capturing->plan.save_signal;
    return capturing->starts_later
               ? 0
               : conductor_start(collector->conductor, &capturing->plan, 0, err);
}

static int run(struct collector *collector, struct collected *result, struct error *err)
{
    const struct collection *collection = collector->collection;
    if (listener_open(&collector->listener, err) < 0 || prepare_program(collector, err) < 0)
        return -1;
    allow_many_processes();
    describe_source(collector);
    if (collection->capturing ? begin_session(collector, err) < 0
                              : begin_report(collector, &result->file, err) < 0) {
        processes_finish(&collector->processes, 0);
        return -1;
    }
    vec_each (companion, &collection->companions)
        if ((*companion)->start)
            (*companion)->start(*companion, &collector->processes, collector->program.pid);
    keep_companions_in_step(collector, 0);
    if (program_release(&collector->program, err) < 0) {
        processes_finish(&collector->processes, 0);
        if (!collection->capturing)
            report_file_discard(&result->file);
        return -1;
    }
    report_file_keep(&result->file);
    /* Before any process has its first order. */
    if (collector->conductor)
        conductor_direct(collector->conductor, 0);
    keep_companions_in_step(collector, 0);
    end_report(collector, follow_to_the_end(collector));
    result->wait_status = collector->program.wait_status;
    return 0;
}

int collect(const struct collection *collection, struct collected *result, struct error *err)
{
    struct collector *collector = xcalloc(1, sizeof *collector);
    collector->collection = collection;
    collector->program = (struct program){ .gate_fd = -1, .signal_fd = -1 };
    collector->processes.clock = &collector->clock;
    collector->command = join_words(collection->arguments);
    *result = (struct collected){ 0 };
    clock_start(&collector->clock);
    int status = run(collector, result, err);
    if (status < 0)
        free(result->file.path);
    vec_each (companion, &collection->companions)
        if ((*companion)->free)
            (*companion)->free(*companion);
    session_close(collector->session);
    program_free(&collector->program);
    if (collector->has_reports_to_present)
        present(collector);
    if (collector->conductor)
        conductor_free(collector->conductor);
    else
        writer_free(collector->writer);
    free(collector->command);
    listener_close(&collector->listener);
    clock_free(&collector->clock);
    free(collector);
    return status;
}
