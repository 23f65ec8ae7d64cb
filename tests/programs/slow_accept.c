/* Preloaded, it holds the collector up each time it looks for a command, as a busy machine may. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int accept4(int listener, void *address, void *length, int flags);

int accept4(int listener, void *address, void *length, int flags)
{
    /* Its other listener, for recorded processes, asks for sockets that do not block. */
    if (!(flags & O_NONBLOCK))
        usleep(100000);
    return (int)syscall(SYS_accept4, listener, address, length, flags);
}
