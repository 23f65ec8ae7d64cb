// Kernels of a known length, by the GPU's own clock.
#pragma once

#include "../../../examples/check.cuh"

#include <cstring>

constexpr long MICROSECOND = 1000, MILLISECOND = 1000000, SECOND = 1000000000;

__device__ inline long gpu_time()
{
    long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__device__ inline void spin_for(long nanoseconds)
{
    long began = gpu_time();
    for (long turns = 0; gpu_time() - began < nanoseconds && turns < 1000000000; turns++)
        continue;
}

__global__ void spin(long nanoseconds)
{
    spin_for(nanoseconds);
}

__global__ void tiny()
{
}

inline cudaStream_t new_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

inline void launch_tiny(int count, cudaStream_t stream = nullptr)
{
    for (int i = 0; i < count; i++)
        tiny<<<1, 1, 0, stream>>>();
    CHECK(cudaStreamSynchronize(stream));
}

template <typename Work> cudaGraphExec_t capture_graph(cudaStream_t stream, Work work)
{
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&runnable, graph));
    return runnable;
}
