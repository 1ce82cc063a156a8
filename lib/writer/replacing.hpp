#pragma once

#include <filesystem>
#include <functional>

#include "writer/opening.hpp"

// How a new file takes the place of an old one, on rank 0.

namespace slabio::detail {

std::filesystem::path draft_path(const std::filesystem::path& file);

/// HDF5, and so NetCDF-4, takes an exclusive `flock` to write a file and a shared one to read it. So a shared
/// one keeps its writers out, and lets its readers in.
std::unique_ptr<FileLock> keep_other_programs_out(const PosixFile& file);

/// Has `make` write a file under another name, which `root` then holds, and renames it, so that it appears
/// whole or not at all. `prepare` comes before the renaming, and syncs the file. The caller syncs the folder.
void replace_file(const std::filesystem::path& path, RootState& root,
                  const std::function<void(const std::filesystem::path& draft)>& make,
                  const std::function<void()>& prepare);
/// The same by `move_values`, from the file that `root` holds. It also syncs the folder.
void replace_by_moved(const std::filesystem::path& path, const Blueprint& additions, RootState& root,
                      const std::function<void()>& prepare);

/// If the file is unfinished and has saved cells, it becomes FILE.unfinished, with its journal, unless that
/// has more.
void set_unfinished_aside(const Destination& destination, const FileSettings& settings, RootState& root);
/// Only one that is slabio's, is still unfinished, and has no writer. A failure is ignored.
void remove_unfinished(const Destination& destination, const FileSettings& settings);

}  // namespace slabio::detail
