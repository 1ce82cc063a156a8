// The contender in C++ for bench/from_python.py, which writes the same memory from the same process.
#include <slabio/slabio.hpp>

/// `places` has each block's start and count, and `values` their cells, end to end.
extern "C" void write_kernel_in_cpp(const char* path, std::size_t side, std::size_t hint, std::size_t blocks,
                                    const std::size_t* places, const std::complex<float>* values) {
    using namespace slabio;
    Schema schema;
    const Dimension n = schema.dimension("n", side);
    const auto kernel = schema.variable<std::complex<float>>(
        "kernel", {n, n}, {.block = hint > 0 ? Shape(hint, hint) : Shape(), .triangle = Triangle::lower});
    std::vector<Box> boxes;
    for (const std::size_t* place = places; boxes.size() < blocks; place += 4) {
        boxes.push_back({{place[0], place[1]}, {place[2], place[3]}});
    }
    Writer writer(MPI_COMM_WORLD, path, schema);
    for (const Box& box : writer.plan(kernel, boxes)) {
        writer.put(kernel, box, std::span(values, box.cells()));
        values += box.cells();
    }
    writer.close();
}
