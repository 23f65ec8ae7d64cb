// stress graphs LAUNCHES | threads COUNT | aloud MILLISECONDS: loads that are hard on a profiler.
#include "spin.cuh"

#include <chrono>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

constexpr int NODES = 500, LAUNCHES_PER_BURST = 20;

static void print_memory()
{
    size_t free_bytes, total_bytes;
    long pages = 0;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    FILE *status = fopen("/proc/self/statm", "r");
    if (!status || fscanf(status, "%*d %ld", &pages) != 1)
        exit(1);
    fclose(status);
    printf("%zu %ld\n", total_bytes - free_bytes, pages * sysconf(_SC_PAGESIZE));
}

// Prints the GPU's and the process's memory in use after each tenth of the launches.
static void replay_graph(int launches)
{
    cudaStream_t stream = new_stream();
    cudaGraphExec_t runnable = capture_graph(stream, [&] {
        for (int node = 0; node < NODES; node++)
            tiny<<<1, 1, 0, stream>>>();
    });
    for (int launch = 1; launch <= launches; launch++) {
        CHECK(cudaGraphLaunch(runnable, stream));
        if (launch % 10 == 0)
            CHECK(cudaStreamSynchronize(stream));
        if (launch % (launches / 10) == 0)
            print_memory();
    }
}

static void launch_from_threads(int count)
{
    std::vector<std::thread> threads;
    for (int i = 0; i < count; i++)
        threads.emplace_back([] { launch_tiny(5000, new_stream()); });
    for (std::thread &thread : threads)
        thread.join();
}

// Prints its pid, and after each burst the kernels finished so far and the monotonic clock. A
// kernel's grid is its number.
static void launch_aloud(int milliseconds)
{
    using clock = std::chrono::steady_clock;
    CHECK(cudaFree(nullptr));
    setlinebuf(stdout);
    printf("%d\n", getpid());
    int launched = 0;
    for (const auto end = clock::now() + std::chrono::milliseconds(milliseconds);
         clock::now() < end; usleep(1000)) {
        for (int i = 0; i < LAUNCHES_PER_BURST; i++)
            tiny<<<++launched, 1>>>();
        CHECK(cudaDeviceSynchronize());
        printf("%d,%ld\n", launched, clock::now().time_since_epoch().count());
    }
    puts("done");
}

int main(int, char **argv)
{
    if (std::string(argv[1]) == "graphs")
        replay_graph(std::atoi(argv[2]));
    else if (std::string(argv[1]) == "aloud")
        launch_aloud(std::atoi(argv[2]));
    else
        launch_from_threads(std::atoi(argv[2]));
}
