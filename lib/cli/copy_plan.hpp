#pragma once

#include <string>
#include <utility>
#include <vector>

#include <slabio/reader.hpp>

namespace slabio::cli {

/// What `slabio copy` writes of a file.
struct CopyPlan {
    Schema schema;  ///< what the ranks move
    std::vector<std::pair<StringVariable, std::vector<std::string>>> strings{};
    std::vector<std::string> left_out{};  ///< "title: why"
};

/// Whether HDF5 carries over all that the ranks do not move.
constexpr bool carries_all(Format original, Format copy) {
    return original == copy && copy != Format::cdf5;
}

/// `format` is the copy's. It is the same on every rank, and does not communicate.
CopyPlan plan_copy(const Reader& reader, Format format);

}  // namespace slabio::cli
