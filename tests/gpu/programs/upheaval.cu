// upheaval MILLISECONDS PART...: a thread for each part keeps making and ending what CUPTI keeps
// state for. It prints how many results were wrong.
#include "spin.cuh"

#include <atomic>
#include <chrono>
#include <cuda.h>
#include <dlfcn.h>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define DRIVER(name) ((decltype(&name))dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name))

static std::atomic<int> wrong;

__global__ void add_one(int *sum)
{
    ++*sum;
}

static void check_sum(int *sum, cudaStream_t stream, int expected)
{
    int found = 0;
    CHECK(cudaMemcpyAsync(&found, sum, sizeof found, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    wrong += found != expected;
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFree(sum));
}

static int *new_sum(cudaStream_t stream)
{
    int *sum;
    CHECK(cudaMalloc(&sum, sizeof *sum));
    CHECK(cudaMemsetAsync(sum, 0, sizeof *sum, stream));
    return sum;
}

static void streams()
{
    cudaStream_t stream = new_stream();
    int *sum = new_sum(stream);
    for (int i = 0; i < 10; i++)
        add_one<<<1, 1, 0, stream>>>(sum);
    check_sum(sum, stream, 10);
}

static void threads()
{
    std::thread(streams).join();
}

static void graphs()
{
    cudaStream_t stream = new_stream();
    int *sum = new_sum(stream);
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    CHECK(cudaMemsetAsync(sum, 0, sizeof *sum, stream));
    for (int i = 0; i < 10; i++)
        add_one<<<1, 1, 0, stream>>>(sum);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph, 0));
    for (int i = 0; i < 20; i++)
        CHECK(cudaGraphLaunch(ready, stream));
    check_sum(sum, stream, 10);
    CHECK(cudaGraphExecDestroy(ready));
    CHECK(cudaGraphDestroy(graph));
}

static const char CODE[] = ".version 7.0\n.target sm_70\n.entry idle() { ret; }";

static void run_once(CUfunction function, cudaStream_t stream)
{
    wrong += DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr) != 0;
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaStreamDestroy(stream));
}

static void modules()
{
    cudaStream_t stream = new_stream();
    CUmodule module;
    CUfunction idle;
    wrong += DRIVER(cuModuleLoadData)(&module, CODE) ||
             DRIVER(cuModuleGetFunction)(&idle, module, "idle");
    run_once(idle, stream);
    wrong += DRIVER(cuModuleUnload)(module) != 0;
}

// The driver loads the code within the launch.
static void lazy_loads()
{
    cudaStream_t stream = new_stream();
    CUlibrary library;
    CUkernel idle;
    wrong += DRIVER(cuLibraryLoadData)(&library, CODE, nullptr, nullptr, 0, nullptr, nullptr, 0) ||
             DRIVER(cuLibraryGetKernel)(&idle, library, "idle");
    run_once((CUfunction)idle, stream);
}

// No other part may run beside this one. It works for long enough that a window must see some.
static void resets()
{
    CHECK(cudaFree(nullptr));
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
    while (std::chrono::steady_clock::now() < end)
        streams();
    CHECK(cudaDeviceReset());
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> parts = {
        { "streams", streams }, { "threads", threads },       { "graphs", graphs },
        { "modules", modules }, { "lazy_loads", lazy_loads }, { "resets", resets },
    };
    CHECK(cudaFree(nullptr));
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(atoi(argv[1]));
    std::vector<std::thread> all;
    for (int i = 2; i < argc; i++)
        all.emplace_back([end, part = parts.at(argv[i])] {
            do
                part();
            while (std::chrono::steady_clock::now() < end);
        });
    for (std::thread &thread : all)
        thread.join();
    printf("%d\n", wrong.load());
}
