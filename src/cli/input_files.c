#include "cli/input_files.h"

#include "analysis/ranks/job.h"
#include "base/hash.h"
#include "base/outfile.h"
#include "base/team.h"
#include "cli/input_copies.h"
#include "cli/message.h"
#include "formats/import/import.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOT_OPEN (-1)

struct candidate {
    char *path;
    bool was_named; /* Else it was found in a folder, where other kinds of file may lie too. */
    int fd;
};

struct choosing {
    vec_of(struct candidate) all;
    int64_t usable, skipped;
    struct error first_refusal;
};

/* A report keeps each of its files open, and a job may have thousands of ranks. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int list_folder(struct choosing *choosing, const char *folder, const char *output,
                       struct error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return error_from_errno(err, "cannot list %s", folder);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct input_copies copies = { 0 };
    for (int i = 0; i < count; i++) {
        char *path = xasprintf("%s%s%s", folder, slash, entries[i]->d_name);
        struct stat status;
        if ((stat(path, &status) < 0 || S_ISREG(status.st_mode)) &&
            !(output && is_same_file(path, output)) && !input_copies_take(&copies, path, output))
            vec_push(&choosing->all, (struct candidate){ xstrdup(path), false, NOT_OPEN });
        free(path);
        free(entries[i]);
    }
    free(entries);
    input_copies_finish(&copies);
    return 0;
}

static int list_path(struct choosing *choosing, const char *path, const char *output,
                     struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return list_folder(choosing, path, output, err);
    if (output && is_same_file(path, output)) {
        error_set(err, "%s is one of the inputs", output);
        return error_hint(err, "choose another name with -o");
    }
    vec_push(&choosing->all, (struct candidate){ xstrdup(path), true, NOT_OPEN });
    return 0;
}

static int open_candidate(struct choosing *choosing, struct candidate *candidate, struct error *err)
{
    int fd = import_as_report(candidate->path, err);
    if (fd == IMPORT_FAILED && err->code == EMFILE)
        error_hint(err, "raise 'ulimit -n', or 'warpline merge' the files a part at a time");
    candidate->fd = MAX(fd, NOT_OPEN);
    choosing->usable += fd >= 0;
    if (fd != IMPORT_FOREIGN || candidate->was_named)
        return MIN(fd, 0);
    if (!choosing->skipped++)
        choosing->first_refusal = *err;
    return 0;
}

static int account_for_skipped(struct choosing *choosing, const char *path, struct error *err)
{
    vec_of(struct error) refusals = { 0 };
    if (choosing->skipped)
        vec_push(&refusals, choosing->first_refusal);
    team_gather(&refusals);
    struct error refusal = refusals.count ? *refusals.items : (struct error){ 0 };
    vec_free(&refusals);
    team_sum(&choosing->usable, 1);
    team_sum(&choosing->skipped, 1);
    if (choosing->usable && choosing->skipped)
        message(SEVERITY_INFO, "note: skipped %lld of the files in %s: %s%s",
                (long long)choosing->skipped, path, refusal.cause,
                choosing->skipped > 1 ? ", and so on" : "");
    if (choosing->usable)
        return 0;
    error_set(err, "%s holds no report or trace%s%s", path, choosing->skipped ? ": " : "",
              refusal.cause);
    return error_hint(err, "%s",
                      choosing->skipped ? refusal.remedy
                                        : "name the folder that holds the files themselves");
}

static size_t first_reader(size_t place, size_t count)
{
    return place * team_size() / count;
}

/* 0 if it is no report; opening it for good will say why. */
static int64_t host_of(const struct candidate *candidate)
{
    struct error err;
    struct report *report =
        candidate->fd < 0
            ? NULL
            : report_open(&(struct report_file){ dup(candidate->fd), candidate->path }, 1, &err);
    if (!report)
        return 0;
    const char *host = report_source(report, 0)->host;
    int64_t id = (int64_t)hash_bytes(host, strlen(host)) | 1;
    report_close(report);
    return id;
}

/* Hands files over, so that those which are analysed together are with one worker. */
static int gather_hosts(struct choosing *choosing, struct error *err)
{
    size_t count = choosing->all.count;
    int64_t *hosts = xcalloc(count, sizeof *hosts);
    for (size_t i = 0; i < count; i++)
        hosts[i] = host_of(&choosing->all.items[i]);
    team_sum(hosts, count);
    size_t *leaders = job_part_leaders(hosts, count);
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        struct candidate *candidate = &choosing->all.items[i];
        bool is_ours = first_reader(leaders[i], count) == team_index();
        if (hosts[i] && is_ours && candidate->fd < 0) {
            status = open_candidate(choosing, candidate, err);
        } else if (hosts[i] && !is_ours && candidate->fd >= 0) {
            close(candidate->fd);
            candidate->fd = NOT_OPEN;
        }
    }
    free(leaders);
    free(hosts);
    return status;
}

int input_files_open(char *const *paths, size_t count, const char *output, report_file_list *files,
                     struct error *err)
{
    allow_many_files();
    struct choosing choosing = { 0 };
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++)
        status = list_path(&choosing, paths[i], output, err);
    for (size_t i = 0; i < choosing.all.count && status == 0; i++)
        if (first_reader(i, choosing.all.count) == team_index())
            status = open_candidate(&choosing, &choosing.all.items[i], err);
    if (status == 0)
        status = account_for_skipped(&choosing, count > 1 ? "the input" : *paths, err);
    if (status == 0 && team_size() > 1)
        status = gather_hosts(&choosing, err);
    vec_each (candidate, &choosing.all) {
        if (candidate->fd >= 0 && status == 0)
            vec_push(files, (struct report_file){ candidate->fd, xstrdup(candidate->path) });
        else if (candidate->fd >= 0)
            close(candidate->fd);
        free(candidate->path);
    }
    vec_free(&choosing.all);
    return status < 0 ? -1 : 0;
}
