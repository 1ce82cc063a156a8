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
    struct Values {
        VariableDefinition definition;
        std::vector<std::byte> own_fill;  ///< as for `masking_of`
    };

    static std::optional<Found> find(const Writer& writer, const std::string& name);
    /// Throws if there is no such variable.
    static Values values_of(const Writer& writer, const std::string& name);
};

}  // namespace slabio::detail
