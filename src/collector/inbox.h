/* inbox.h: the collector's end of one channel. It trusts nothing in the shared memory. */
#pragma once

#include "wire/channel.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct inbox;

/* A private copy of some whole records of one thread. Those of a thread come in order. */
struct delivery {
    uint32_t thread;
    bool follows_loss;
    const uint8_t *records;
    size_t bytes;
    uint64_t os_call; /* What the thread was in just after it wrote them, if any. */
};

typedef void deliver_function(void *context, const struct delivery *delivery);

/* Takes over the descriptor. NULL if it is not a channel. */
struct inbox *inbox_open(int fd);
/* Delivers what is new, up to a share that is fair to other inboxes. True if more is waiting. */
bool inbox_drain(struct inbox *inbox, deliver_function *deliver, void *context);
/* So that draining comes to an end though the process goes on writing. */
void inbox_ignore_later_chunks(struct inbox *inbox);
struct control *inbox_control(const struct inbox *inbox);
/* Records dropped since the last call. */
uint64_t inbox_take_dropped(struct inbox *inbox, enum drop_cause cause);
/* What the last drain had to leave for later. */
uint64_t inbox_backlog_bytes(const struct inbox *inbox);
/* Gives back the memory that a burst left behind. */
void inbox_shrink(struct inbox *inbox);
void inbox_close(struct inbox *inbox);
