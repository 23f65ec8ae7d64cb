/* Tells what a file is, and hands it to its importer. */
#include "formats/import/import.h"

#include "base/progress.h"
#include "base/scratch.h"
#include "formats/import/conversion.h"
#include "formats/import/ncu/ncu.h"
#include "report/report.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAGIC(bytes) bytes, sizeof bytes - 1
#define UNPACK_IT "unpack it first; only gzip is read as it is"

static const struct foreign_kind {
    const char *magic;
    size_t length;
    const char *what, *remedy;
} foreign_kinds[] = {
    { MAGIC("NVIDIA Tegra Profiler Report"),
      "an Nsight Systems report (.nsys-rep or .qdrep), whose format is private",
      "bring its SQLite export, which `nsys export --type sqlite FILE` writes" },
    { MAGIC("NVR\0"), "an Nsight Compute report (.ncu-rep), whose format is private",
      "bring what `ncu -i FILE --csv --page raw` prints" },
    { MAGIC("PK\3\4"), "a zip archive", UNPACK_IT },
    { MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd", UNPACK_IT },
    { MAGIC("\xfd\x37zXZ"), "compressed with xz", UNPACK_IT },
    { MAGIC("BZh"), "compressed with bzip2", UNPACK_IT },
    { MAGIC("\x1f\x8b"), "gzipped twice", "run gunzip on it once" },
    { MAGIC("\xff\xfe"), "UTF-16 text", "save the trace as UTF-8" },
    { MAGIC("\xfe\xff"), "UTF-16 text", "save the trace as UTF-8" },
    { MAGIC("version https://git-lfs"), "a Git LFS pointer", "fetch the file with `git lfs pull`" },
};

static bool starts_with(const struct trace_file *file, const char *magic, size_t length)
{
    return file->length >= length && memcmp(file->chunk, magic, length) == 0;
}

static bool is_json(const struct trace_file *file)
{
    size_t at = starts_with(file, MAGIC(BYTE_ORDER_MARK)) ? strlen(BYTE_ORDER_MARK) : 0;
    while (at < file->length && file->chunk[at] && strchr(" \t\r\n", file->chunk[at]))
        at++;
    return at < file->length && (file->chunk[at] == '{' || file->chunk[at] == '[');
}

static const struct foreign_kind *foreign_kind_of(const struct trace_file *file)
{
    for (size_t i = 0; i < COUNT_OF(foreign_kinds); i++)
        if (starts_with(file, foreign_kinds[i].magic, foreign_kinds[i].length))
            return &foreign_kinds[i];
    return NULL;
}

static int refuse(const struct trace_file *file, struct error *err)
{
    const struct foreign_kind *kind = foreign_kind_of(file);
    const char *unknown = file->length ? "not a report or a trace that Warpline can read" : "empty";
    error_set(err, "%s is %s", file->path, kind ? kind->what : unknown);
    error_hint(err, "%s", kind ? kind->remedy : BRING_INSTEAD);
    return IMPORT_FOREIGN;
}

/* With no `summary`, the report is a temporary one. */
static int convert(struct trace_file *file, int fd, struct import_summary *summary,
                   struct error *err)
{
    bool is_sqlite = starts_with(file, MAGIC("SQLite format 3\0"));
    bool is_ncu = !is_sqlite && !foreign_kind_of(file) && ncu_recognises(file);
    if (!is_sqlite && !is_ncu && !is_json(file))
        return refuse(file, err);
    struct conversion conversion;
    conversion_begin(&conversion, fd);
    trace_file_begin_progress(file, file->size);
    progress_advance(file->offset);
    int rc = (is_sqlite ? nsys_import
              : is_ncu  ? ncu_import
                        : chrome_import)(file, &conversion, err);
    if (rc == 0) {
        rc = conversion_finish(&conversion, file->path, err);
        bool could_not_write = rc < 0 && !conversion.limit;
        if (could_not_write && !summary)
            error_hint(err, "set TMPDIR to a folder with more room");
    }
    if (rc == 0 && summary) {
        *summary = conversion.summary;
        conversion.summary.caveats = (caveat_list){ 0 };
    }
    progress_end();
    conversion_free(&conversion);
    return rc;
}

int import_convert(const char *path, int fd, struct import_summary *summary, struct error *err)
{
    struct trace_file file;
    int rc = trace_file_open(&file, path, err);
    if (rc == 0 && report_has_magic(file.chunk, file.length)) {
        error_set(err, "%s is a Warpline report already", path);
        rc = error_hint(err, "every reading command takes it as it is");
    }
    if (rc == 0)
        rc = convert(&file, fd, summary, err);
    trace_file_close(&file);
    return rc;
}

static int as_report(struct trace_file *file, struct error *err)
{
    bool is_report = report_has_magic(file->chunk, file->length);
    if (is_report && file->is_plain && report_is_stub(file->fd)) {
        error_set(err, "%s is cut off before its first events", file->path);
        error_hint(err, "copy it again; if the original is as short, its recording was killed as "
                        "it began, or found the disk full");
        return IMPORT_FOREIGN;
    }
    if (is_report && file->is_plain) {
        int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
        return fd < 0 ? error_from_errno(err, "cannot open %s", file->path) : fd;
    }
    int fd = scratch_open(err);
    if (fd < 0)
        return IMPORT_FAILED;
    int rc = is_report ? trace_file_copy(file, fd, err) : convert(file, fd, NULL, err);
    if (rc < 0)
        close(fd);
    return rc < 0 ? rc : fd;
}

int import_as_report(const char *path, struct error *err)
{
    struct trace_file file;
    int fd = trace_file_open(&file, path, err) < 0 ? IMPORT_FAILED : as_report(&file, err);
    trace_file_close(&file);
    return fd;
}
