#pragma once

#include <memory>
#include <string>

#include "interpose/netcdf/file.hpp"

namespace slabio::interpose::netcdf {

/// A file that the program has open. Its calls come here first, whichever way they go on.
struct OpenFile : Route {
    const NC_Dispatch* stock = nullptr;
    std::unique_ptr<File> served{};  ///< null if the stock library has it
};

OpenFile& open_file(int ncid);

/// Has the file's calls come here.
void intercept(int ncid, OpenFile& file);
/// Collective. From now on, the stock library has the file, under the same ncid.
void fall_back(OpenFile& file, const std::string& why);
/// nc_close or nc_abort.
int close_file(int ncid, bool aborts, void* memory);

}  // namespace slabio::interpose::netcdf
