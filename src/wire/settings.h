/* settings.h: what the collector tells every recorder, through the environment. */
#pragma once

#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* "SOCKET OPTIONS STALL": a name, enum record_option, and --cuda-stall-flush in milliseconds. */
#define SETTINGS_VARIABLE "WARPLINE_RECORDER"
#define CUPTI_VARIABLE "WARPLINE_CUPTI"
#define MAX_SOCKET_NAME 64

enum record_option {
    RECORD_CUDA = 1,
    RECORD_NVTX = 2,
    RECORD_ALL_APIS = 4,
    RECORD_WHOLE_GRAPHS = 8,
    RECORD_MEMORY = 16,
    RECORD_CYCLE_TICKS = 32,
    /* With RECORD_CUDA: devices, contexts and streams, but no calls or work, since tracing a kernel
     * instruments it and would spoil its counters. */
    RECORD_FACTS_ONLY = 1024,
    RECORD_DRIVER_CALLS_ONLY = 2048,
    RECORD_BY_ORDERS = 4096, /* The collector answers each process with an order. */
    RECORD_DETACHING = 8192,
};

/* The socket is abstract, so it leaves no file behind. Each recorder connects once, sends one
 * byte with its channel's descriptor, and hangs up. Both sides check the other's user. */
static inline socklen_t socket_address(struct sockaddr_un *address, const char *name)
{
    size_t length = strnlen(name, MAX_SOCKET_NAME);
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    memcpy(address->sun_path + 1, name, length);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

struct greeting {
    struct msghdr message;
    struct iovec part;
    char version;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

#define WIRE_VERSION 1

static inline struct msghdr *greeting_prepare(struct greeting *greeting)
{
    *greeting = (struct greeting){ .part = { &greeting->version, 1 }, .version = WIRE_VERSION };
    greeting->message = (struct msghdr){ .msg_iov = &greeting->part,
                                         .msg_iovlen = 1,
                                         .msg_control = greeting->control,
                                         .msg_controllen = sizeof greeting->control };
    return &greeting->message;
}
