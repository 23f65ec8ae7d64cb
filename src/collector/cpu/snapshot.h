/* snapshot.h: another process's memory as it was at nearly one moment, without stopping it. Reads
 * that follow pointers take a system call each, and the process moves on between them; so the pages
 * that recent reads needed are copied together beforehand. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define SNAPSHOT_PAGE_BYTES 4096
#define SNAPSHOT_PAGES 32
/* How many more snapshots copy a page that has been needed once, and one that was needed again.
 * Many are needed only once, as coroutines' are, and would crowd out the rest. */
#define SNAPSHOT_TRIAL 2
#define SNAPSHOT_PATIENCE 32

/* Start with zeros, and keep one for each thing that is looked at again and again. */
struct needed_pages {
    size_t count;
    struct needed_page {
        uint64_t address;
        int age, greatest_age; /* In snapshots since it was needed. */
    } items[SNAPSHOT_PAGES];
};

struct snapshot {
    pid_t pid;
    struct needed_pages *pages;
    size_t foreseen; /* The first so many of them. */
    uint8_t copies[SNAPSHOT_PAGES][SNAPSHOT_PAGE_BYTES];
};

/* `pages` must stay where it is until the last read. */
void snapshot_take(struct snapshot *snapshot, pid_t pid, struct needed_pages *pages);
/* All the bytes, or false. A page that was not foreseen is as it is now. */
bool snapshot_read(struct snapshot *snapshot, uint64_t address, void *out, size_t size);
