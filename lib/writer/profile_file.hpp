#pragma once

#include <filesystem>
#include <string>

#include "comm/communicator.hpp"
#include "support/profile.hpp"

namespace slabio::detail {

/// Where the profile of the data file at `data` goes, as `profile.path` has it.
/// Throws unless it can be written there, and harms no other file of the writer.
std::filesystem::path profile_path(std::string setting, const std::filesystem::path& data);

/// Collective. Rank 0 writes all ranks' profiles to `path`, and only it throws if that fails.
void write_profile(const Communicator& comm, const Profile& profile, const std::filesystem::path& path,
                   const std::string& data);

}  // namespace slabio::detail
