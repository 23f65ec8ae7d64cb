// captures rounds api|push|start | graphs | threads | queue | copies: known work round a capture's
// edges.
#include "spin.cuh"

#include <atomic>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

constexpr int ROUNDS = 5, CYCLES = 3, NODES = 3, LAUNCHES = 10;

__global__ void add(int *sum, int amount)
{
    *sum += amount;
}

template <typename Work> static void within_trigger(const std::string &trigger, Work work)
{
    if (trigger == "api") {
        CHECK(cudaProfilerStart());
        work();
        CHECK(cudaProfilerStop());
    } else if (trigger == "push") {
        nvtxRangePushA("wanted");
        work();
        nvtxRangePop();
    } else {
        nvtxRangeId_t range = nvtxRangeStartA("wanted");
        work();
        nvtxRangeEnd(range);
    }
}

// Each round's 50 kernels are still running when it ends, and other kernels press on both edges.
static void rounds(const std::string &trigger)
{
    nvtxRangePushA("whole run");
    launch_tiny(1);
    spin<<<1, 1>>>(0);
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(cudaDeviceSynchronize());
        usleep(round == 2 ? 0 : 150000);
        for (int i = 0; round % 2 && i < 30; i++)
            tiny<<<1, 1>>>();
        within_trigger(trigger, [] {
            for (int i = 0; i < 50; i++)
                spin<<<1, 1>>>(200 * MICROSECOND);
        });
        launch_tiny(30);
    }
    nvtxRangePop();
}

// One graph is older than every capture, and the other is being built as the first begins. Prints
// the sum that their kernels made.
static void graphs()
{
    int *sum, result;
    cudaStream_t stream = new_stream();
    CHECK(cudaMalloc(&sum, sizeof *sum));
    CHECK(cudaMemsetAsync(sum, 0, sizeof *sum, stream));
    cudaGraphExec_t older = capture_graph(stream, [&] {
        for (int node = 0; node < NODES; node++)
            add<<<1, 1, 0, stream>>>(sum, 1);
    });
    cudaGraphExec_t newer = nullptr;
    auto launch = [&] {
        for (int i = 0; i < LAUNCHES; i++) {
            CHECK(cudaGraphLaunch(older, stream));
            if (newer)
                CHECK(cudaGraphLaunch(newer, stream));
        }
    };
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        launch();
        CHECK(cudaStreamSynchronize(stream));
        usleep(150000);
        if (newer)
            nvtxRangePushA("wanted");
        else
            newer = capture_graph(stream, [&] {
                nvtxRangePushA("wanted");
                add<<<1, 1, 0, stream>>>(sum, 1000);
            });
        launch();
        nvtxRangePop();
        usleep(150000);
    }
    launch();
    CHECK(cudaMemcpyAsync(&result, sum, sizeof result, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    std::printf("%d\n", result);
}

// For a second and a half, some thread is always in a launch or a wait.
static void threads()
{
    std::atomic<bool> is_over{ false };
    std::vector<std::thread> all;
    launch_tiny(1);
    for (int i = 0; i < 4; i++)
        all.emplace_back([&] {
            for (cudaStream_t stream = new_stream(); !is_over;)
                launch_tiny(20, stream);
        });
    usleep(1500000);
    is_over = true;
    for (std::thread &thread : all)
        thread.join();
}

// The GPU is still at this work many windows later.
static void queue()
{
    launch_tiny(1);
    for (int i = 0; i < 20; i++) {
        for (int j = 0; j < 5; j++)
            spin<<<1, 1>>>(8 * MILLISECOND);
        usleep(10000);
    }
    CHECK(cudaDeviceSynchronize());
}

// The thread is nearly always in a copy that waits for a kernel. One outlasts a capture's patience.
static void copies()
{
    std::vector<char> host(1 << 20);
    void *device;
    CHECK(cudaMalloc(&device, host.size()));
    for (int round = 0; round < 24; round++) {
        spin<<<1, 1>>>(round == 8 ? 3 * SECOND : 150 * MILLISECOND);
        CHECK(cudaMemcpy(host.data(), device, host.size(), cudaMemcpyDeviceToHost));
        CHECK(cudaDeviceSynchronize());
    }
}

int main(int, char **argv)
{
    if (std::string(argv[1]) == "rounds")
        rounds(argv[2]);
    else if (std::string(argv[1]) == "graphs")
        graphs();
    else if (std::string(argv[1]) == "queue")
        queue();
    else if (std::string(argv[1]) == "copies")
        copies();
    else
        threads();
}
