#pragma once

#include <string>

#include <slabio/settings.hpp>

namespace slabio::detail {

/// The inverse of `to_toml`.
Settings from_toml(const std::string& text);

}  // namespace slabio::detail
