// Times a put from device memory beside cudaMemcpy followed by a put.
#include <fmt/format.h>
#include <mpi.h>

#include <numeric>

#include <slabio/slabio.hpp>

#include "bench/raw.hpp"
#include "bench/report.hpp"
#include "support/gpu.hpp"

namespace {

using namespace slabio;

/// A variable of which each rank has a band of rows, on the host and on the GPU.
class Field {
public:
    Field(test::Gpu& gpu, std::size_t mebibytes) : values_(mebibytes * rows_a_mebibyte * columns) {
        const std::size_t rows = mebibytes * rows_a_mebibyte;
        const auto rank = static_cast<std::size_t>(bench::world_rank());
        const auto ranks = static_cast<std::size_t>(bench::world_size());
        variable_ = schema_.variable<std::int32_t>(
            "field", {schema_.dimension("y", rows * ranks), schema_.dimension("x", columns)});
        band_ = {{rows * rank, 0}, {rows, columns}};
        std::iota(values_.begin(), values_.end(), static_cast<std::int32_t>(rank * values_.size()));
        on_gpu_ = gpu.upload(values_);
    }

    [[nodiscard]] std::span<const std::int32_t> on_host() const { return values_; }
    [[nodiscard]] const std::int32_t* on_gpu() const { return on_gpu_; }

    /// Writes what `fetch` gives, which is timed too.
    template <class Fetch>
    [[nodiscard]] bench::Contender writer(const std::string& name, Fetch fetch,
                                          StatsLevel level = StatsLevel::on) const {
        const auto write = [this, fetch, level](const std::filesystem::path& path) {
            Writer writer(MPI_COMM_WORLD, path, schema_, {.settings = {.stats = {.level = level}}});
            writer.put(variable_, band_, fetch());
            writer.close();
        };
        return {name, ".nc", write, [this](const std::filesystem::path& path) { check(path); }};
    }

private:
    static constexpr std::size_t columns = 4096;
    static constexpr std::size_t rows_a_mebibyte = 64;

    void check(const std::filesystem::path& path) const {
        const Reader reader(MPI_COMM_WORLD, path);
        const Statistics stats = reader.stats(variable_);
        const auto last = static_cast<std::int64_t>(variable_.shape.cells()) - 1;
        if (reader.read(variable_, band_) != values_ || stats.quality != StatsQuality::exact ||
            stats.real.min != Number(std::int64_t{0}) || stats.real.max != Number(last)) {
            throw std::runtime_error("its cells or their statistics differ");
        }
    }

    std::vector<std::int32_t> values_;
    const std::int32_t* on_gpu_ = nullptr;
    Schema schema_;
    Variable<std::int32_t> variable_;
    Box band_;
};

void race_in(const std::filesystem::path& directory, std::size_t mebibytes) {
    test::Gpu gpu;
    const Field field(gpu, mebibytes);
    const std::size_t cells = field.on_host().size();
    std::vector<std::int32_t> pageable(cells);
    const std::span pinned(static_cast<std::int32_t*>(gpu.pinned(field.on_host().size_bytes())), cells);
    const auto copied_to = [&](std::span<std::int32_t> room) {
        return [&, room] {
            gpu.download(field.on_gpu(), std::as_writable_bytes(room));
            return room;
        };
    };
    const auto in_place = [&] { return on_device(field.on_gpu(), cells); };
    const std::vector contenders{bench::raw(std::as_bytes(field.on_host()), bench::Tuning::best),
                                 field.writer("host-put", [&] { return field.on_host(); }),
                                 field.writer("cudaMemcpy-then-put", copied_to(pageable)),
                                 field.writer("pinned-cudaMemcpy-then-put", copied_to(pinned)),
                                 field.writer("device-put", in_place),
                                 field.writer("device-put-gpu_only", in_place, StatsLevel::gpu_only)};
    bench::Options options;
    options.directory = directory;
    const std::size_t bytes = field.on_host().size_bytes() * static_cast<std::size_t>(bench::world_size());
    const bench::Report report{
        "put",
        fmt::format("{} MiB from {} to {}, medians of {}", bytes >> 20U,
                    gpu.is_real() ? "the GPU" : "a stand-in for a GPU", directory.string(), options.repeats),
        bench::race(contenders, bytes, options),
        {{"device-put", "cudaMemcpy-then-put", 1, true},
         {"device-put", "pinned-cudaMemcpy-then-put", 1, true}},
        bytes};
    if (bench::world_rank() == 0) {
        bench::print_table(report);
    }
}

}  // namespace

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    try {
        if (argc != 3) {
            throw std::invalid_argument("usage: put_speed DIRECTORY MEBIBYTES-A-RANK");
        }
        race_in(argv[1], std::stoul(argv[2]));
    } catch (const std::exception& error) {
        static_cast<void>(std::fprintf(stderr, "put_speed: %s\n", error.what()));
        return 1;  // The launcher ends the other ranks.
    }
    MPI_Finalize();
}
