#include "collector/processes.h"

#include "collector/cpu/stack_book.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct ended_process {
    int64_t number, end;
    bool had_recorder;
};

static struct recorded_process *add(struct processes *processes, pid_t pid,
                                    struct process_row identity)
{
    identity.process = processes->count++;
    identity.pid = pid;
    identity.rank = -1;
    struct decoder *decoder = decoder_new(processes->writer, processes->clock, &identity);
    vec_push(&processes->live, (struct recorded_process){ pid, identity.process, NULL, decoder });
    return vec_last(&processes->live);
}

void processes_add_program(struct processes *processes, pid_t pid, const char *name,
                           const char *command)
{
    struct process_row identity = { .name = writer_string(processes->writer, name),
                                    .parent_pid = getpid() };
    identity.command = writer_string(processes->writer, command);
    processes->ended = MAP_OF(1, struct ended_process);
    add(processes, pid, identity);
}

static struct recorded_process *find_live(const struct processes *processes, pid_t pid)
{
    vec_each (live, &processes->live)
        if (live->pid == pid)
            return live;
    return NULL;
}

int64_t processes_number(struct processes *processes, pid_t pid, int64_t time)
{
    const struct ended_process *ended = map_find(&processes->ended, KEY(pid));
    if (ended && time <= ended->end)
        return ended->number;
    const struct recorded_process *live = find_live(processes, pid);
    return (live ? live : add(processes, pid, (struct process_row){ .start = time, .end = time }))
        ->number;
}

static void count_dropped(struct processes *processes, struct recorded_process *process)
{
    static const char *const losses[DROP_CAUSES] = {
        [DROP_NO_ROOM] = "records were dropped because they came faster than they could be "
                         "written; record fewer events, or leave a core free for warpline",
        [DROP_IN_SIGNAL_HANDLER] = "records were dropped because they came from a signal handler "
                                   "that had interrupted another",
        [DROP_TOO_MANY_THREADS] = "records were dropped because too many threads were recording at "
                                  "once (8,192, or fewer under ulimit); use fewer threads",
    };
    for (enum drop_cause cause = 0; cause < DROP_CAUSES; cause++)
        writer_loss(processes->writer, process->number, inbox_take_dropped(process->inbox, cause),
                    losses[cause]);
}

struct reading {
    struct process_watcher *watcher;
    struct recorded_process *process;
};

static void deliver(void *context, const struct delivery *delivery)
{
    const struct reading *reading = context;
    if (reading->watcher)
        reading->watcher->reading(reading->watcher, reading->process);
    decoder_take(reading->process->decoder, delivery);
}

static bool drain(const struct processes *processes, struct recorded_process *process)
{
    return inbox_drain(process->inbox, deliver, &(struct reading){ processes->watcher, process });
}

static void finish(struct processes *processes, struct recorded_process *process, int64_t now)
{
    if (process->inbox) {
        /* Bounded, since a process that outlives the recording may go on writing. */
        for (int rounds = 0; rounds < MAX_CHUNKS / 16 && drain(processes, process);)
            rounds++;
        count_dropped(processes, process);
        inbox_close(process->inbox);
    }
    processes->any_was_cut_off |= decoder_finish(process->decoder, now);
    *(struct ended_process *)map_get(&processes->ended, KEY(process->pid), NULL) =
        (struct ended_process){ process->number, now, process->inbox };
    int64_t number = process->number;
    *process = processes->live.items[--processes->live.count];
    if (processes->watcher)
        processes->watcher->ended(processes->watcher, number, now);
}

void processes_describe(struct processes *processes, const struct process_row *seen, bool is_exec)
{
    pid_t pid = (pid_t)seen->pid;
    struct recorded_process *live = find_live(processes, pid);
    if (is_exec && live && live->inbox && live->admitted_at < seen->start)
        finish(processes, live, seen->start);
    struct ended_process *ended = map_find(&processes->ended, KEY(pid));
    if (is_exec && ended && live)
        ended->end = MIN(ended->end, seen->start - 1);

    struct process_row row = *seen;
    row.process = processes_number(processes, pid, seen->start);
    row.rank = -1;
    live = find_live(processes, pid);
    if (live && live->number == row.process)
        decoder_describe(live->decoder, &row);
    else if (ended && !ended->had_recorder)
        writer_add(processes->writer, TABLE_PROCESSES, &row.event);
}

void processes_admit(struct processes *processes, struct arrival arrival, int64_t now)
{
    struct inbox *inbox = arrival.channel_fd < 0 ? NULL : inbox_open(arrival.channel_fd);
    if (!inbox) {
        writer_loss(
            processes->writer, 0, 1,
            "processes were not recorded because they could not share memory with warpline; "
            "raise their limits on file size, address space and open files (ulimit -f, -v, -n)");
        return;
    }
    struct recorded_process *process = find_live(processes, arrival.pid);
    /* A second channel from one pid means that it has called exec. */
    if (process && process->inbox) {
        finish(processes, process, now);
        process = NULL;
    }
    if (!process)
        process = add(processes, arrival.pid, (struct process_row){ .start = now, .end = now });
    process->inbox = inbox;
    process->admitted_at = now;
    decoder_use_stacks(process->decoder, processes->stacks);
    if (processes->watcher)
        processes->watcher->admitted(processes->watcher, process);
}

bool processes_drain(struct processes *processes)
{
    bool is_behind = false;
    vec_each (process, &processes->live) {
        process->is_behind = process->inbox && drain(processes, process);
        is_behind |= process->is_behind;
    }
    return is_behind;
}

void processes_review(struct processes *processes, int64_t now)
{
    for (size_t i = processes->live.count; i-- > 0;) {
        struct recorded_process *process = &processes->live.items[i];
        if ((process->inbox || process->number) && !process->is_behind &&
            kill(process->pid, 0) < 0 && errno == ESRCH) {
            finish(processes, process, now);
        } else if (process->inbox) {
            count_dropped(processes, process);
            inbox_shrink(process->inbox);
        }
    }
}

bool processes_take_news(struct processes *processes)
{
    bool has_news = false;
    vec_each (process, &processes->live)
        has_news |= decoder_take_news(process->decoder);
    return has_news;
}

void processes_snapshot(const struct processes *processes, int64_t now)
{
    struct loss_row backlog = { 0 };
    vec_each (process, &processes->live) {
        decoder_snapshot(process->decoder, now);
        backlog.count += process->inbox ? inbox_backlog_bytes(process->inbox) : 0;
    }
    if (backlog.count) {
        backlog.name = writer_string(
            processes->writer,
            "bytes of records were still waiting to be written when recording stopped");
        writer_add_open(processes->writer, TABLE_LOSSES, &backlog.event);
    }
}

void processes_finish(struct processes *processes, int64_t now)
{
    while (processes->live.count)
        finish(processes, processes->live.items, now);
    vec_free(&processes->live);
    map_free(&processes->ended);
    if (processes->stacks)
        stack_book_flush(processes->stacks);
}
