#include <fmt/format.h>

#include <map>

#include "bench/compress/field.hpp"
#include "bench/machine.hpp"
#include "bench/matrix/slabio.hpp"
#include "bench/raw.hpp"
#include "bench/workloads.hpp"

namespace slabio::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t few_bits = 12;

/// By default each step waits for a checkpoint. It is checked as NetCDF's own is.
Contender slabio_field(const std::string& name, const WavyField& field,
                       const CompressionSettings& compression, const SyncSettings& sync = {}) {
    Contender contender = netcdf_deflate(name, field, compression.significant_bits);
    contender.run = [&field, compression, sync](const fs::path& path) {
        Schema schema;
        const auto variable = schema.variable<float>(
            WavyField::name,
            {schema.unlimited_dimension("time"), schema.dimension("z", field.shape[0]),
             schema.dimension("y", WavyField::side), schema.dimension("x", WavyField::side)},
            {.chunks = field.chunks});
        Writer writer(MPI_COMM_WORLD, path, schema, {.settings = {.sync = sync, .compression = compression}});
        while (writer.steps() < WavyField::steps) {
            Batch batch;
            batch.add(variable, field.box, field.values(writer.next_step()));
            writer.put_all(batch);
        }
        writer.close();
    };
    return contender;
}

void read_field(const fs::path& path, const WavyField& field, std::span<float> values) {
    const Reader reader(MPI_COMM_WORLD, path);
    for (std::size_t step = 0; step < WavyField::steps; ++step) {
        reader.get(reader.variable<float>(WavyField::name), at_step(step, field.box),
                   values.subspan(step * field.box.cells(), field.box.cells()));
    }
}

double megabytes_of(const fs::path& path) {
    double sum = 0;
    if (!fs::is_directory(path)) {
        return static_cast<double>(fs::file_size(path)) / 1e6;
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
        sum += static_cast<double>(entry.file_size()) / 1e6;
    }
    return sum;
}

/// The report also has the size of each contender's file.
Report race_with_sizes(Report report, std::vector<Contender> contenders, std::size_t bytes,
                       const Options& options) {
    std::map<std::string, double> sizes;
    for (Contender& contender : contenders) {
        contender.check = [&sizes, name = contender.name, check = contender.check](const fs::path& path) {
            check(path);
            sizes[name] = megabytes_of(path);
        };
    }
    report.results = race(contenders, bytes, options);
    for (const Result& result : report.results) {
        report.figures.push_back({result.name, {{"MB", sizes[result.name]}}});
    }
    if (sizes.contains("slabio-deflate") && sizes.contains("netcdf4-deflate")) {
        report.limits.push_back({"size of slabio-deflate / netcdf4-deflate",
                                 sizes["slabio-deflate"] / sizes["netcdf4-deflate"], 1.1});
    }
    return report;
}

Report run_field(const Options& options) {
    const WavyField field(options.planes);
    std::vector<Contender> contenders = raw_writers(std::as_bytes(field.values()));
    for (const std::size_t bits : {std::size_t{0}, few_bits}) {
        const std::string ending = bits > 0 ? fmt::format("-{}-bits", bits) : "";
        contenders.insert(
            contenders.end(),
            {slabio_field("slabio-deflate" + ending, field,
                          {.codec = Codec::deflate, .significant_bits = bits}),
             slabio_field("slabio-zstd" + ending, field, {.codec = Codec::zstd, .significant_bits = bits}),
             netcdf_deflate("netcdf4-deflate" + ending, field, bits)});
    }
    contenders.push_back(slabio_field("slabio-deflate-tuned", field, {.codec = Codec::deflate},
                                      {.background = Background::on}));
#ifdef SLABIO_HAS_BLOSC2
    contenders.push_back(adios2_blosc("adios2-blosc-lz4", field, "lz4"));
    contenders.push_back(adios2_blosc("adios2-blosc-zstd", field, "zstd"));
#endif
    // Each library reads what it has written.
    std::vector<float> values;
    const auto add_reader = [&](const Contender& writer, auto read) {
        contenders.push_back({"read-" + writer.name, ".nc",
                              [&, read](auto& path) { read(path, field, values); },
                              [&](auto&) { field.check(values); },
                              [&, write = writer.run](const fs::path& path) {
                                  write(path);
                                  values.assign(field.values().size(), 0);
                                  set_cached(path, false);
                              }});
    };
    add_reader(slabio_field("slabio-deflate", field, {.codec = Codec::deflate}), read_field);
    add_reader(netcdf_deflate("netcdf4-deflate", field), read_with_netcdf);
    return race_with_sizes({"compress",
                            fmt::format("{} steps of {} floats, on {} ranks, medians of {}", WavyField::steps,
                                        to_string(field.shape), world_size(), options.repeats),
                            {},
                            {{"netcdf4-deflate", "slabio-deflate", 4, false},
                             {"adios2-blosc-lz4", "slabio-deflate-tuned", 1, false},
                             {"read-netcdf4-deflate", "read-slabio-deflate", 2, false}}},
                           contenders, WavyField::steps * field.shape.cells() * sizeof(float), options);
}

Report run_compressed_matrix(const Options& options) {
    const Kernel irregular(options.size, irregular_groups);
    const Kernel whole_chunks(options.size, {512});
    const Settings deflate{.compression = {.codec = Codec::deflate}};
    const Settings same_chunks{.chunking = {512}, .compression = deflate.compression};
    return race_with_sizes(
        {"compress-matrix",
         fmt::format("the lower triangle of {0} × {0} complex64 with deflate, on {1} ranks, medians of {2}",
                     options.size, world_size(), options.repeats),
         {},
         {{"slabio-irregular", "slabio-whole-chunks", 1.5, true},
          {"slabio-irregular-512", "slabio-whole-chunks", 1.5, true}}},
        {slabio_writer("slabio-whole-chunks", ".nc", whole_chunks, {}, same_chunks),
         slabio_writer("slabio-irregular", ".nc", irregular, {}, deflate),
         slabio_writer("slabio-irregular-512", ".nc", irregular, {}, same_chunks)},
        options.size * options.size * sizeof(Value), options);
}

}  // namespace

std::vector<Report> run_compress(const Options& options) {
    return {run_field(options), run_compressed_matrix(options)};
}

}  // namespace slabio::bench
