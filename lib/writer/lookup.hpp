#pragma once

#include <optional>
#include <string>

#include <slabio/writer.hpp>

namespace slabio::detail {

/// For languages that know a variable only by its name.
struct Lookup {
    struct Found {
        AnyVariable variable;  ///< with its present shape
        bool has_steps;
    };

    static std::optional<Found> find(const Writer& writer, const std::string& name);
};

}  // namespace slabio::detail
