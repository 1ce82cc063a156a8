// Writes the steps of a field that lives on the GPU, ghost cells and all, without a copy of its own.
#include <slabio/slabio.hpp>

#include "example_main.hpp"

namespace {

constexpr int rows = 600;  // of one rank
constexpr int columns = 1000;
constexpr int pitch = columns + 2;

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
    }
}

/// A block for each row. Cell [y, x] of step s gets 1000 s + y − x, and the ghosts NaN.
__global__ void advance(float* field, int first_row, int step) {
    const int y = static_cast<int>(blockIdx.x) - 1;
    for (int x = static_cast<int>(threadIdx.x) - 1; x <= columns; x += static_cast<int>(blockDim.x)) {
        const bool is_ghost = y < 0 || y == rows || x < 0 || x == columns;
        field[(y + 1) * pitch + x + 1] =
            is_ghost ? nanf("") : static_cast<float>(1000 * step + first_row + y - x);
    }
}

void simulate(const example::Call& call) {
    int devices = 0;
    check(cudaGetDeviceCount(&devices));
    check(cudaSetDevice(call.rank % devices));
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    float* field = nullptr;
    check(cudaMalloc(&field, sizeof(float) * (rows + 2) * pitch));

    slabio::Schema schema;
    const auto time = schema.unlimited_dimension("time");
    const auto y = schema.dimension("y", rows * call.ranks);
    const auto x = schema.dimension("x", columns);
    const auto height = schema.variable<float>("height", {time, y, x});
    slabio::Writer writer(MPI_COMM_WORLD, call.arguments[0], schema);
    while (writer.steps() < example::count_at(call, 1, 3)) {
        advance<<<rows + 2, 256, 0, stream>>>(field, rows * call.rank, static_cast<int>(writer.next_step()));
        check(cudaGetLastError());
        // The put comes after the kernel on its stream, so there is no need to wait for that.
        const auto inside = slabio::strided(field + pitch + 1, {rows, columns}, {pitch, 1});
        writer.put(height, {{rows * call.rank, 0}, {rows, columns}}, slabio::on_device(inside, stream));
    }
    writer.close();
    check(cudaFree(field));
    check(cudaStreamDestroy(stream));
}

}  // namespace

int main(int argc, char** argv) {
    return example::run(argc, argv, "gpu_field", "OUT [STEPS]", 1, 2, simulate);
}
