#include "collector/cpu/snapshot.h"

#include "collector/cpu/proc_files.h"

#include <string.h>
#include <sys/uio.h>

void snapshot_take(struct snapshot *snapshot, pid_t pid, struct needed_pages *pages)
{
    struct iovec there[SNAPSHOT_PAGES];
    size_t count = 0;
    for (size_t i = 0; i < pages->count; i++) {
        if (pages->items[i].copies_left-- == 0)
            continue;
        there[count] = (struct iovec){ (void *)pages->items[i].address, SNAPSHOT_PAGE_BYTES };
        pages->items[count++] = pages->items[i];
    }
    struct iovec here = { snapshot->copies, count * SNAPSHOT_PAGE_BYTES };
    /* The copy ends at a page that has been unmapped. Those after it return when they are read. */
    ssize_t copied = process_vm_readv(pid, &here, 1, there, count, 0);
    pages->count = copied > 0 ? (size_t)copied / SNAPSHOT_PAGE_BYTES : 0;
    snapshot->pid = pid;
    snapshot->pages = pages;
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
        (struct needed_page){ page, i < snapshot->foreseen ? SNAPSHOT_PATIENCE : SNAPSHOT_TRIAL };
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
