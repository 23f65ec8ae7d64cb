#include "collector/capture/conductor.h"

#include "collector/capture/belonging.h"

#include <signal.h>

/* A process that is stopped, or stuck in the driver, must not hold up the others. */
#define LONGEST_WAKING (10 * SECOND)
#define MOST_OPEN_CAPTURES 256
#define TIDY_PERIOD (10 * SECOND)

/* Each process takes part once. Otherwise ranks whose steps overlap would never let a capture end.
 */
enum part {
    PART_OUTSIDE,
    PART_INSIDE,
    PART_PLAYED
};

static struct capture *running(const struct conductor *conductor)
{
    return conductor->stage == STAGE_CAPTURING ? *vec_last(&conductor->router.captures) : NULL;
}

static uint32_t enter_stage(struct conductor *conductor, enum stage stage, int64_t time)
{
    bool records = stage == STAGE_STARTING || stage == STAGE_CAPTURING;
    bool is_armed = stage == STAGE_ARMED || (records && conductor->plan.trigger);
    conductor->stage = stage;
    conductor->entered_at = time;
    conductor->router.lookout.lists_names |= is_armed;
    uint32_t bits = (records ? 0 : ORDER_REST) | (is_armed ? ORDER_ARMED : 0);
    if (conductor->orders.last && conductor->orders.last % ORDER_STEP == bits)
        return conductor->orders.last;
    return orders_give(&conductor->orders, bits);
}

static void begin_capture(struct conductor *conductor, int64_t time)
{
    if (!archive_open(&conductor->archive, time)) {
        enter_stage(conductor, STAGE_CLOSING, time);
        return;
    }
    if (!conductor->captures++ && conductor->plan.duration)
        conductor->deadline = time + conductor->plan.duration;
    if (conductor->router.captures.count == 1)
        conductor->orders.processes->any_was_cut_off = false;
    map_free(&conductor->parts);
    enter_stage(conductor, STAGE_CAPTURING, time);
}

static void end_capture(struct conductor *conductor, int64_t time, bool is_last)
{
    const struct capture_plan *plan = &conductor->plan;
    struct capture *capture = running(conductor);
    capture->to = conductor->rested_at = MAX(time, capture->from);
    enum stage next = plan->window ? STAGE_WAITING : STAGE_ARMED;
    if (is_last || !plan->repeats || conductor->captures == plan->most)
        next = STAGE_CLOSING;
    /* Waking counts towards the share, since it too can hold the program up. A long one has only
     * waited for the program to make a context. */
    int64_t waking = plan->trigger ? 0 : MIN(capture->from - conductor->woken_at, plan->window);
    int64_t busy = time - capture->from + waking;
    if (plan->window)
        conductor->wake_at = time + (int64_t)((double)busy * (1 / plan->share - 1));
    capture->closing_order = enter_stage(conductor, next, time);
}

static bool is_anyone_inside(const struct conductor *conductor)
{
    for (size_t i = 0; i < conductor->parts.count; i++)
        if (*(enum part *)map_value_at(&conductor->parts, i) == PART_INSIDE)
            return true;
    return false;
}

static bool has_window_passed(const struct conductor *conductor, int64_t time)
{
    return time - running(conductor)->from >= conductor->plan.window;
}

static void take_entry(struct conductor *conductor, const struct crossing *entry)
{
    if (conductor->stage == STAGE_ARMED) {
        if (conductor->router.captures.count == MOST_OPEN_CAPTURES) {
            conductor->missed++;
            return;
        }
        begin_capture(conductor, MAX(entry->time, conductor->rested_at));
        if (running(conductor) && entry->time - conductor->rested_at < CORRELATIONS_LAST)
            belonging_begins_after(running(conductor), entry->process, entry->correlation);
    }
    enum part *part = map_get(&conductor->parts, &entry->process, NULL);
    if (running(conductor) && *part == PART_OUTSIDE)
        *part = PART_INSIDE;
}

static void take_exit(struct conductor *conductor, const struct crossing *exit)
{
    enum part *part = map_find(&conductor->parts, &exit->process);
    struct capture *capture = running(conductor);
    if (!capture || !part || *part != PART_INSIDE || conductor->plan.ignores_trigger_end)
        return;
    bool is_enough = !conductor->plan.window || has_window_passed(conductor, exit->time);
    *part = is_enough ? PART_PLAYED : PART_OUTSIDE;
    if (!is_enough || is_anyone_inside(conductor))
        return;
    if (exit->correlation != NO_CORRELATION)
        belonging_ends_with(capture, exit->process, exit->correlation);
    end_capture(conductor, exit->time, false);
    conductor->spares_program =
        conductor->stage == STAGE_CLOSING && conductor->plan.spares_after_trigger;
}

static void take_crossings(struct conductor *conductor)
{
    crossing_list crossings = orders_take_crossings(&conductor->orders);
    vec_each (crossing, &crossings)
        (crossing->is_entry ? take_entry : take_exit)(conductor, crossing);
    if (crossings.count)
        orders_acknowledge(&conductor->orders);
    vec_free(&crossings);
}

static void save_unasked(struct conductor *conductor, const char *reason, int64_t now)
{
    const struct capture_plan *plan = &conductor->plan;
    if (!running(conductor) || !plan_keeps_last(plan) || conductor->saves > plan->most_saves)
        return;
    if (conductor->saves < plan->most_saves) {
        conductor->saves += archive_save(&conductor->archive, reason, now);
    } else if (!conductor->archive.save.reason) {
        struct error news;
        error_set(&news, "no report is saved from now on unless asked for, though %s", reason);
        error_hint(&news, "raise --max-saves, which is %ld", plan->most_saves);
        conductor->archive.tell(SEVERITY_WARNING, &news);
        conductor->saves++;
    }
}

static void greet(struct process_watcher *self, struct recorded_process *process)
{
    orders_repeat(&((struct conductor *)self)->orders, process);
}

static void look_for_crossings(struct process_watcher *self, struct recorded_process *process)
{
    if (orders_has_crossed(process))
        take_crossings((struct conductor *)self);
}

static void see_off(struct process_watcher *self, int64_t number, int64_t time)
{
    struct conductor *conductor = (struct conductor *)self;
    router_note_departure(&conductor->router, number, time);
    take_exit(conductor, &(struct crossing){ time, number, NO_CORRELATION });
    map_remove(&conductor->parts, &number);
}

struct conductor *conductor_new(struct processes *processes, struct program *program,
                                const struct source *source,
                                void (*tell)(enum severity severity, const struct error *news))
{
    struct conductor *conductor = xcalloc(1, sizeof *conductor);
    *conductor = (struct conductor){
        .watcher = { greet, look_for_crossings, see_off },
        .program = program,
        .orders = { processes, &conductor->plan },
        .archive = { &conductor->router, &conductor->orders, source, program->pid, tell },
        .parts = MAP_OF(1, enum part),
    };
    router_init(&conductor->router, &conductor->plan);
    processes->writer = conductor->router.writer;
    processes->watcher = &conductor->watcher;
    enter_stage(conductor, STAGE_IDLE, 0);
    return conductor;
}

int conductor_start(struct conductor *conductor, const struct capture_plan *plan, int64_t now,
                    struct error *err)
{
    conductor->plan = *plan;
    if (archive_prepare(&conductor->archive, &conductor->plan, err) < 0)
        return -1;
    lookout_free(&conductor->router.lookout);
    conductor->router.lookout = lookout_new(&conductor->plan);
    /* A plan that came with the program has armed it already, through its environment. */
    conductor->orders.arming += now > 0;
    conductor->captures = conductor->saves = conductor->missed = 0;
    conductor->spares_program = false;
    conductor->deadline = NOT_YET;
    conductor->wake_at = now + plan->delay;
    if (plan_keeps_last(plan) && plan->save_signal)
        conductor->program->kept_signal = plan->save_signal;
    enter_stage(conductor, STAGE_WAITING, now);
    return 0;
}

void conductor_stop(struct conductor *conductor, int64_t now)
{
    take_crossings(conductor);
    if (running(conductor))
        end_capture(conductor, now, true);
    else if (conductor->stage != STAGE_IDLE && conductor->stage < STAGE_CLOSING)
        enter_stage(conductor, STAGE_CLOSING, now);
}

static bool have_obeyed(const struct conductor *conductor, int64_t now)
{
    return orders_are_obeyed(&conductor->orders) || now - conductor->entered_at > LONGEST_WAKING;
}

static void begin_untriggered(struct conductor *conductor, int64_t now)
{
    bool is_whole = orders_are_obeyed(&conductor->orders);
    begin_capture(conductor, now);
    if (!is_whole && running(conductor))
        writer_note(running(conductor)->writer, 0, SEVERITY_WARNING,
                    "a process had not begun to record CUDA when the capture began; it may be "
                    "stopped, or hung in the driver");
}

void conductor_direct(struct conductor *conductor, int64_t now)
{
    take_crossings(conductor);
    if (now >= conductor->deadline)
        conductor_stop(conductor, now);
    if (running(conductor) && conductor->plan.window && has_window_passed(conductor, now) &&
        !is_anyone_inside(conductor))
        end_capture(conductor, now, false);
    if (conductor->stage == STAGE_WAITING && now >= conductor->wake_at) {
        conductor->woken_at = now;
        enter_stage(conductor, conductor->plan.trigger ? STAGE_ARMED : STAGE_STARTING, now);
    }
    if (conductor->stage == STAGE_STARTING && have_obeyed(conductor, now))
        begin_untriggered(conductor, now);
}

static void mind_flight(struct conductor *conductor, int64_t now)
{
    struct program *program = conductor->program;
    bool is_flying = running(conductor) && plan_keeps_last(&conductor->plan);
    if (program->has_kept_signal &&
        (!is_flying || archive_save(&conductor->archive, "a signal asked for it", now)))
        program->has_kept_signal = false;

    struct lookout *lookout = &conductor->router.lookout;
    if (lookout->alarm)
        save_unasked(conductor, lookout->alarm, now);
    free(lookout->alarm);
    lookout->alarm = NULL;

    bool *was_cut_off = &conductor->orders.processes->any_was_cut_off;
    if (is_flying && *was_cut_off) {
        save_unasked(conductor, "a process that was using CUDA crashed or was killed", now);
        *was_cut_off = false;
    }
}

void conductor_review(struct conductor *conductor, int64_t now, bool is_behind)
{
    router_release_work(&conductor->router);
    mind_flight(conductor, now);
    archive_step(&conductor->archive, now, is_behind);
    if (conductor->stage == STAGE_CLOSING && !conductor->router.captures.count) {
        /* A range that has not ended is among those seen, too. */
        processes_snapshot(conductor->orders.processes, now);
        conductor_finish(conductor, NULL);
    }
    if (now - conductor->tidied_at > TIDY_PERIOD) {
        conductor->tidied_at = now;
        router_tidy(&conductor->router, now);
    }
}

bool conductor_is_ready(const struct conductor *conductor, int64_t now)
{
    if (conductor->stage == STAGE_WAITING)
        return now < conductor->wake_at;
    return conductor->stage != STAGE_STARTING && have_obeyed(conductor, now);
}

void conductor_finish(struct conductor *conductor, const char *unfinished)
{
    if (conductor->stage == STAGE_IDLE || conductor->stage == STAGE_DONE)
        return;
    router_release_work(&conductor->router);
    archive_finish(&conductor->archive, unfinished);
    conductor->stage = STAGE_DONE;
    conductor->plan.afterwards.skips_summary = !conductor->captures;
    conductor->plan.afterwards.shows_open = plan_keeps_last(&conductor->plan);
    if (!conductor->missed)
        return;
    struct error news;
    error_set(&news, "%ld triggers were passed over, because %d reports were still being written",
              conductor->missed, MOST_OPEN_CAPTURES);
    error_hint(&news, "trigger on a longer range, or use --duty-cycle");
    conductor->archive.tell(SEVERITY_WARNING, &news);
}

void conductor_conclude(struct conductor *conductor)
{
    conductor->stage = STAGE_IDLE;
    if (conductor->plan.kill_signal && !conductor->spares_program && !conductor->program->has_ended)
        program_signal_all(conductor->program, conductor->plan.kill_signal);
}

void conductor_free(struct conductor *conductor)
{
    archive_discard(&conductor->archive);
    archive_free(&conductor->archive);
    router_free(&conductor->router);
    map_free(&conductor->parts);
    free(conductor);
}
