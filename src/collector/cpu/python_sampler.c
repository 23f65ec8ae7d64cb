#include "collector/cpu/python_sampler.h"

#include "collector/cpu/pythons.h"
#include "collector/cpu/worker.h"
#include "wire/ticks.h"

#define SEARCH_PERIOD (50 * MILLISECOND)
/* Searching reads every descendant's mappings, so it gets at most this part of the time. */
#define SEARCH_SHARE 20
#define LONGEST_NAP (10 * MILLISECOND)
#define MAX_PYTHON_FRAMES 256
#define MAX_THREADS 4096
#define MAX_SITES 262144
#define TRIES 4
/* Freed code's addresses go to other code, and to check each frame would take eight more reads. */
#define SITE_LIFETIME (10 * MILLISECOND)

struct python_sampler {
    struct worker worker;
    struct frame_table *frames;
    struct pythons pythons;
    int64_t period;
    struct snapshot snapshot;
};

struct python_in_snapshot {
    struct python python; /* First, so that its reader finds the rest. */
    struct snapshot *snapshot;
};

struct python_sampler *python_sampler_new(int64_t period, struct journal *journal,
                                          struct frame_table *frames)
{
    struct python_sampler *sampler = xcalloc(1, sizeof *sampler);
    sampler->frames = frames;
    sampler->pythons = (struct pythons){ journal, frame_table_modules(frames) };
    sampler->period = period;
    return sampler;
}

static bool frame_of(struct python_sampler *sampler, struct found_python *found,
                     struct python_position position, int64_t now, frame_number *number)
{
    struct python_site site;
    if (!python_site_at(&found->python, position, &site))
        return false;
    const int64_t key[] = { (int64_t)site.name, (int64_t)site.file, (int64_t)site.lines,
                            (int64_t)((uint64_t)site.first_line << 32 |
                                      (uint32_t)site.instruction) };
    if (found->sites.count == MAX_SITES)
        map_free(&found->sites);
    struct known_site *known = map_get(&found->sites, key, NULL);
    if (now >= known->trusted_until) {
        struct python_place place;
        if (!python_describe(&found->python, &site, &place))
            return false;
        known->frame = frame_table_python(sampler->frames, place.function, place.file, place.line);
        known->trusted_until = now + SITE_LIFETIME;
    }
    *number = known->frame;
    return true;
}

static bool read_snapshot(const struct python *python, uint64_t address, void *out, size_t size)
{
    return snapshot_read(((const struct python_in_snapshot *)python)->snapshot, address, out, size);
}

/* Frames read one by one from a running thread would be of different moments, and give a function
 * the callers of a later one. */
static struct python_in_snapshot take_frames(struct python_sampler *sampler,
                                             struct found_python *found, uint64_t state)
{
    if (found->pages.count > MAX_THREADS)
        map_free(&found->pages);
    snapshot_take(&sampler->snapshot, found->pid,
                  map_get(&found->pages, KEY((int64_t)state), NULL));
    struct python_in_snapshot taken = { found->python, &sampler->snapshot };
    taken.python.read = read_snapshot;
    return taken;
}

/* -1 if the stack changed while it was being read. */
static int read_stack(struct python_sampler *sampler, struct found_python *found, uint64_t state,
                      int64_t now, frame_number frames[MAX_PYTHON_FRAMES])
{
    struct python_in_snapshot taken = take_frames(sampler, found, state);
    struct python_position positions[MAX_PYTHON_FRAMES - 1];
    uint64_t frame = python_top_frame(&taken.python, state), visited[COUNT_OF(positions)];
    size_t count = 0;
    for (; frame && count < COUNT_OF(positions); count++) {
        visited[count] = frame;
        if (!python_next_position(&taken.python, &frame, &positions[count]))
            break;
    }
    if (frame && count < COUNT_OF(positions))
        return -1;
    /* Frames that were reused during the copy can be each other's callers. */
    for (size_t i = 0; frame && i < count; i++)
        if (visited[i] == frame)
            return -1;
    for (size_t i = 0; i < count; i++)
        if (!frame_of(sampler, found, positions[i], now, &frames[i]))
            return -1;
    frames[count] = TRUNCATED_FRAME;
    return (int)count + (frame != 0);
}

static void sample_thread(struct python_sampler *sampler, struct found_python *found,
                          const struct python_thread *thread, int64_t period)
{
    frame_number frames[MAX_PYTHON_FRAMES];
    int count = -1;
    int64_t now = clock_now(CLOCK_MONOTONIC);
    for (int tries = 0; count < 0 && tries < TRIES; tries++)
        count = read_stack(sampler, found, thread->state, now, frames);
    /* A stack that keeps changing still took the time, unless its thread has just ended. */
    if (count < 0 &&
        python_word(&found->python, thread->state + found->python.at[THREAD_ID]) == thread->id) {
        frames[0] = UNKNOWN_FRAME;
        count = 1;
    }
    if (count <= 0)
        return;
    bool is_new;
    map_get(&found->threads, KEY((int64_t)thread->id), &is_new);
    if (is_new)
        journal_add_thread(sampler->pythons.journal, found->pid, (pid_t)thread->id, NULL, now);
    journal_add(sampler->pythons.journal,
                (struct journal_entry){ TABLE_PYTHON_SAMPLES, found->pid, (pid_t)thread->id, now,
                                        now, .number = period, .size = count * sizeof *frames },
                frames);
}

static void sample_all(struct python_sampler *sampler, int64_t period)
{
    vec_each (found, &sampler->pythons.found) {
        struct python_thread thread = { 0 };
        for (int i = 0; (*found)->is_readable && i < MAX_THREADS &&
                        python_next_thread(&(*found)->python, &thread);
             i++)
            if (thread.id && thread.id <= INT32_MAX)
                sample_thread(sampler, *found, &thread, period);
    }
}

static int64_t search_when_due(struct python_sampler *sampler, int64_t due)
{
    int64_t now = clock_now(CLOCK_MONOTONIC), cpu = clock_now(CLOCK_THREAD_CPUTIME_ID);
    if (now < due)
        return due;
    pythons_update(&sampler->pythons);
    int64_t cost = clock_now(CLOCK_THREAD_CPUTIME_ID) - cpu;
    return now + MAX(sampler->pythons.has_found_any ? SEARCH_PERIOD : 0, cost * SEARCH_SHARE);
}

/* A round that comes late stands for the periods that were missed, so that times stay true. */
static void *keep_sampling(void *context)
{
    struct python_sampler *sampler = context;
    int64_t search_at = 0, sampled_at = clock_now(CLOCK_MONOTONIC);
    while (!sampler->worker.is_stopping) {
        int64_t waited = clock_now(CLOCK_MONOTONIC) - sampled_at;
        if (waited < sampler->period) {
            nanosleep(&(struct timespec){ 0, MIN(sampler->period - waited, LONGEST_NAP) }, NULL);
            continue;
        }
        int64_t covered = waited - waited % sampler->period;
        sample_all(sampler, covered);
        sampled_at += covered;
        search_at = search_when_due(sampler, search_at);
    }
    return NULL;
}

void python_sampler_resume(struct python_sampler *sampler)
{
    if (!worker_start(&sampler->worker, "python sampler", keep_sampling, sampler))
        journal_add_text(sampler->pythons.journal, (struct journal_entry){ TABLE_NOTES },
                         "Python was not sampled: no thread could be started; raise 'ulimit -u'");
}

void python_sampler_pause(struct python_sampler *sampler)
{
    worker_stop(&sampler->worker);
    if (!sampler->pythons.has_found_any)
        journal_add_text(sampler->pythons.journal, (struct journal_entry){ TABLE_NOTES },
                         "--python-sampling found no Python among the program's processes");
    pythons_free(&sampler->pythons);
}

void python_sampler_free(struct python_sampler *sampler)
{
    if (!sampler)
        return;
    worker_stop(&sampler->worker);
    pythons_free(&sampler->pythons);
    free(sampler);
}
