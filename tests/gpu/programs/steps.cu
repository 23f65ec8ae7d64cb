// steps MILLISECONDS alone|in_turn|graph_later|waiter: repeats a step of 20 kernels and a copy, on
// a stream that it replaces now and then. It prints how many steps it took, and how many went
// wrong.
#include "spin.cuh"

#include <chrono>
#include <future>
#include <nvtx3/nvToolsExt.h>
#include <string>
#include <unistd.h>

constexpr int LAUNCHES = 20, STEPS_ON_A_STREAM = 50, PRIORITY = -1;

__global__ void add_one(int *sum)
{
    ++*sum;
}

// It waits for a kernel that is launched after the last step.
__global__ void await(volatile int *flag)
{
    for (long began = gpu_time(); !*flag && gpu_time() - began < 10 * SECOND;)
        continue;
    *flag += 1;
}

static cudaStream_t stream;
static int *sum;

static void launch(int count)
{
    while (count--)
        add_one<<<1, 1, 0, stream>>>(sum);
}

int main(int, char **argv)
{
    using clock = std::chrono::steady_clock;
    const std::string way = argv[2];
    int steps = 0, wrong = 0, found = 0, *flag = nullptr;
    cudaFuncAttributes attributes;
    cudaGraphExec_t graph = nullptr;
    CHECK(cudaMalloc(&sum, sizeof *sum));
    CHECK(cudaMemset(sum, 0, sizeof *sum));
    if (way == "waiter") {
        CHECK(cudaMalloc(&flag, sizeof *flag));
        CHECK(cudaMemset(flag, 0, sizeof *flag));
        CHECK(cudaFuncGetAttributes(&attributes, add_one)); // A lazy load would wait for it.
        CHECK(cudaDeviceSynchronize());
        await<<<1, 1, 0, new_stream()>>>(flag);
    }
    const auto length = std::chrono::milliseconds(atoi(argv[1]));
    for (const auto began = clock::now(); clock::now() < began + length; usleep(500)) {
        if (steps % STEPS_ON_A_STREAM == 0) {
            if (stream)
                CHECK(cudaStreamDestroy(stream));
            CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamDefault, PRIORITY));
        }
        if (way == "graph_later" && !graph && clock::now() > began + length / 2)
            graph = capture_graph(stream, [] { launch(LAUNCHES); });
        nvtxRangePushA("step");
        if (graph) {
            CHECK(cudaGraphLaunch(graph, stream));
        } else {
            launch(LAUNCHES / 2);
            // As PyTorch hands its backward pass to another thread.
            std::async(way == "in_turn" ? std::launch::async : std::launch::deferred, launch,
                       LAUNCHES / 2)
                .get();
        }
        CHECK(cudaMemcpyAsync(&found, sum, sizeof found, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        nvtxRangePop();
        wrong += found != ++steps * LAUNCHES;
    }
    if (flag) {
        CHECK(cudaMemcpyAsync(&found, flag, sizeof found, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        wrong += found != 0;
        add_one<<<1, 1, 0, stream>>>(flag);
        CHECK(cudaDeviceSynchronize());
    }
    printf("%d %d\n", steps, wrong);
}
