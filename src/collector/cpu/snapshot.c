#include "collector/cpu/snapshot.h"

#include "base/memory.h"
#include "collector/cpu/proc_files.h"

#include <string.h>
#include <sys/uio.h>

static int oldest_first(const void *left, const void *right)
{
    const struct needed_page *a = left, *b = right;
    return COMPARE(b->age, a->age);
}

static void age_pages(struct needed_pages *pages)
{
    size_t kept = 0;
    vec_each (page, pages)
        if (page->age++ < page->greatest_age)
            pages->items[kept++] = *page;
    pages->count = kept;
}

/* Returns how many came before the first that cannot be read. */
static size_t copy_pages(struct snapshot *snapshot)
{
    const struct needed_pages *pages = snapshot->pages;
    struct iovec there[SNAPSHOT_PAGES];
    for (size_t i = 0; i < pages->count; i++)
        there[i] = (struct iovec){ (void *)pages->items[i].address, SNAPSHOT_PAGE_BYTES };
    struct iovec here = { snapshot->copies, pages->count * SNAPSHOT_PAGE_BYTES };
    ssize_t copied = process_vm_readv(snapshot->pid, &here, 1, there, pages->count, 0);
    return copied > 0 ? (size_t)copied / SNAPSHOT_PAGE_BYTES : 0;
}

void snapshot_take(struct snapshot *snapshot, pid_t pid, struct needed_pages *pages)
{
    snapshot->pid = pid;
    snapshot->pages = pages;
    age_pages(pages);
    /* So the likeliest are copied together, and shortly before any that was not foreseen. */
    vec_sort(pages, oldest_first);
    for (size_t gone; (gone = copy_pages(snapshot)) < pages->count;)
        memmove(&pages->items[gone], &pages->items[gone + 1],
                (--pages->count - gone) * sizeof *pages->items);
    snapshot->foreseen = pages->count;
}

static bool read_within_page(struct snapshot *snapshot, uint64_t address, void *out, size_t size)
{
    struct needed_pages *pages = snapshot->pages;
    uint64_t offset = address % SNAPSHOT_PAGE_BYTES, page = address - offset;
    size_t i = 0;
    while (i < pages->count && pages->items[i].address != page)
        i++;
    if (i == SNAPSHOT_PAGES)
        return proc_read_memory(snapshot->pid, address, out, size);
    if (i == pages->count) {
        if (!proc_read_memory(snapshot->pid, page, snapshot->copies[i], SNAPSHOT_PAGE_BYTES))
            return false;
        pages->count++;
    }
    pages->items[i] =
        (struct needed_page){ page, 0,
                              i < snapshot->foreseen ? SNAPSHOT_PATIENCE : SNAPSHOT_TRIAL };
    memcpy(out, snapshot->copies[i] + offset, size);
    return true;
}

bool snapshot_read(struct snapshot *snapshot, uint64_t address, void *out, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, SNAPSHOT_PAGE_BYTES - (address + done) % SNAPSHOT_PAGE_BYTES);
        if (!read_within_page(snapshot, address + done, (uint8_t *)out + done, part))
            return false;
    }
    return true;
}
