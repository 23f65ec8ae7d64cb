#include "cli/presenting.h"

#include "cli/export_formats.h"
#include "cli/message.h"
#include "cli/recap.h"
#include "cli/series_warnings.h"
#include "cli/stats_tables.h"
#include "report/report.h"

#define HOW_TO_OPEN "with 'warpline analyze', 'stats' or 'view'"

static void export_beside(const struct report *report, const char *path,
                          const struct export_format *format, bool overwrite)
{
    struct error err;
    char *target = xasprintf("%.*s%s", (int)(strrchr(path, '.') - path), path, format->extension);
    if (export_report(report, format, NULL, target, overwrite, &err) < 0)
        message_failure(&err);
    else
        message(SEVERITY_INFO, "wrote %s", target);
    free(target);
}

static bool show(int fd, const char *path, struct afterwards afterwards)
{
    struct error err;
    struct report *report = fd < 0 ? report_open_path(path, &err)
                                   : report_open(&(struct report_file){ fd, path }, 1, &err);
    if (!report) {
        message_failure(&err);
        return false;
    }
    if (afterwards.stats && stats_print_default(report, &err) < 0)
        message_failure(&err);
    if (!afterwards.stats && !afterwards.skips_summary)
        recap_print(stderr, report, afterwards.shows_open || report_is_unfinished(report));
    for (const struct export_format *format = export_formats; format->name; format++)
        if (afterwards.exports >> (format - export_formats) & 1)
            export_beside(report, path, format, afterwards.overwrite);
    fflush(stdout);
    message_caveats(report);
    report_close(report);
    return true;
}

void present_report(int fd, const char *path, struct afterwards afterwards)
{
    if (show(fd, path, afterwards))
        message(SEVERITY_INFO, "wrote %s; open it " HOW_TO_OPEN, path);
}

void present_reports(const path_list *paths, struct afterwards afterwards)
{
    if (paths->count == 1)
        present_report(-1, *paths->items, afterwards);
    if (paths->count <= 1)
        return;
    afterwards.skips_summary = true;
    if (afterwards.stats || afterwards.exports) {
        vec_each (path, paths) {
            if (afterwards.stats)
                message(SEVERITY_INFO, "the tables of %s:", *path);
            show(-1, *path, afterwards);
        }
    } else {
        series_warnings_print(paths->items, paths->count);
    }
    message(SEVERITY_INFO, "wrote %zu reports, %s to %s; open any of them " HOW_TO_OPEN,
            paths->count, *paths->items, *vec_last(paths));
}
