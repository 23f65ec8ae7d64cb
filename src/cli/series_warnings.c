#include "cli/series_warnings.h"

#include "base/bytes.h"
#include "base/pool.h"
#include "cli/message.h"
#include "report/caveats.h"

#include <string.h>

struct kind {
    struct caveat first;
    const char *first_path, *last_path;
    size_t later_reports;
};

struct tally {
    struct pool wordings;
    vec_of(struct kind) kinds; /* By wording. */
};

/* Warnings of one kind differ only in their counts, times and reports' numbers. */
static size_t number_wording(struct pool *wordings, const char *text)
{
    struct bytes wording = { 0 };
    for (; *text; text++)
        if (!strchr("0123456789,.", *text))
            vec_push(&wording, *text);
    vec_push(&wording, '\0');
    size_t number = pool_add(wordings, (const char *)wording.items, wording.count - 1);
    vec_free(&wording);
    return number;
}

static void count_warning(struct tally *tally, const struct caveat *warning, const char *path)
{
    size_t number = number_wording(&tally->wordings, warning->text);
    if (number == tally->kinds.count)
        vec_push(&tally->kinds,
                 (struct kind){ { warning->severity, xstrdup(warning->text) }, path, path });
    struct kind *kind = &tally->kinds.items[number];
    kind->later_reports += kind->last_path != path;
    kind->last_path = path;
}

static void count_report(struct tally *tally, const char *path)
{
    struct error ignored;
    struct report *report = report_open_path(path, &ignored);
    if (!report)
        return;
    caveat_list caveats = report_caveats(report);
    vec_each (caveat, &caveats)
        if (caveat->severity > SEVERITY_INFO)
            count_warning(tally, caveat, path);
    caveats_free(&caveats);
    report_close(report);
}

void series_warnings_print(char *const *paths, size_t count)
{
    struct tally tally = { 0 };
    for (size_t i = 0; i < count; i++)
        count_report(&tally, paths[i]);
    vec_each (kind, &tally.kinds) {
        if (kind->later_reports)
            message(kind->first.severity, "in %s, and likewise in %zu more: %s", kind->first_path,
                    kind->later_reports, kind->first.text);
        else
            message(kind->first.severity, "in %s: %s", kind->first_path, kind->first.text);
        free(kind->first.text);
    }
    vec_free(&tally.kinds);
    pool_free(&tally.wordings);
}
