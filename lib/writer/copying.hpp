#pragma once

#include <slabio/writer.hpp>

#include "formats/backend.hpp"

namespace slabio::detail {

struct Copying {
    /// Collective. A writer whose file keeps the form of an `original`, as far as its format allows. Only
    /// rank 0 needs one.
    static Writer open(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
                       const WriterOptions& options, const Original* original);
};

}  // namespace slabio::detail
