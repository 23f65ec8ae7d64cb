/* Pushes and pops NVTX ranges, and does what real programs do around them. See steps.h. */
#include "steps.h"

#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

static volatile sig_atomic_t signals_seen;

static void *make_ranges(void *count)
{
    for (long i = 0; i < (long)count; i++) {
        errno = EDOM;
        nvtxRangePushA("work");
        nvtxRangePop();
        if (errno != EDOM)
            errx(3, "errno was changed");
    }
    return NULL;
}

static void in_threads(long count)
{
    pthread_t threads[1000];
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, make_ranges, (void *)500);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *hold_a_range(void *barrier)
{
    nvtxRangePushA("held");
    pthread_barrier_wait(barrier);
    nvtxRangePop();
    return NULL;
}

static void all_at_once(long count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_t barrier;
    pthread_attr_t small;
    pthread_barrier_init(&barrier, NULL, count);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], &small, hold_a_range, &barrier))
            errx(3, "no more threads");
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void numbered(long count)
{
    char name[40];
    while (count--) {
        snprintf(name, sizeof name, "request %ld", count);
        nvtxRangePushA(name);
        nvtxRangePop();
    }
}

/* Names of each length up to the limit, that end where readable memory does, and elsewhere. */
static void names_of_each_length(long limit)
{
    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page + 4096, 4096, PROT_NONE);
    memset(page, 'x', 4095);
    page[2000] = '\0';
    for (long i = 0; i <= 2 * limit + 1; i++) {
        nvtxRangePushA(page + (i % 2 ? 4095 : 2000) - i / 2);
        nvtxRangePop();
    }
}

static void named(long bytes)
{
    char *name =
        bytes ? memset(calloc(bytes + 1, 1), 'n', bytes) : strdup("\"q\" \\ \n \x1b[2J \xff 行");
    nvtxRangePushA(name);
    nvtxRangePop();
    free(name);
}

static void count_signal(int number)
{
    signals_seen += number > 0;
}

static void range_in_handler(int number)
{
    nvtxRangePushA(number ? "handler" : "");
    nvtxRangePop();
}

static void interrupt_often(void)
{
    sigaction(SIGALRM,
              &(struct sigaction){ .sa_handler = range_in_handler, .sa_flags = SA_RESTART }, NULL);
    range_in_handler(SIGALRM);
    ualarm(100, 100);
}

static int step(const char *name, long number)
{
    if (is(name, "ranges"))
        make_ranges((void *)number);
    else if (is(name, "threads"))
        in_threads(number);
    else if (is(name, "at_once"))
        all_at_once(number);
    else if (is(name, "numbered"))
        numbered(number);
    else if (is(name, "nest"))
        while (number--)
            nvtxRangePushA("nested");
    else if (is(name, "unnest"))
        while (number--)
            nvtxRangePop();
    else if (is(name, "start"))
        while (number--)
            nvtxRangeStartA("started");
    else if (is(name, "push"))
        nvtxRangePushA("outer");
    else if (is(name, "pop"))
        nvtxRangePop();
    else if (is(name, "lengths"))
        names_of_each_length(number);
    else if (is(name, "name"))
        named(number);
    else if (is(name, "close"))
        for (int fd = 3; fd < 1024; fd++)
            close(fd);
    else if (is(name, "interrupt"))
        interrupt_often();
    else if (is(name, "catch"))
        signal((int)number, count_signal);
    else if (is(name, "caught"))
        dprintf(STDOUT_FILENO, "%d\n", signals_seen);
    else
        return 0;
    return 1;
}

int main(int argc, char **argv)
{
    return argc > 1 ? run_steps(argv, step) : 2;
}
