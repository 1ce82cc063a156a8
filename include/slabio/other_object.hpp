#pragma once

#include <string>
#include <vector>

#include <slabio/attribute.hpp>

namespace slabio {

/// A variable whose values slabio cannot read, or a type that has a name.
struct OtherObject {
    std::string name{};
    std::string description{};  ///< such as "compound {id, mass}, 3 × 4"
    std::vector<Attribute> attributes{};
};

}  // namespace slabio
