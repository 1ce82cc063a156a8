#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "interpose/served_file.hpp"

namespace slabio::interpose {

/// A file that the program has open. Its calls come here first, whichever way they go on.
struct OpenFile {
    std::string path{};
    const NC_Dispatch* stock = nullptr;
    std::unique_ptr<ServedFile> served{};  ///< null if the stock library has it
    std::string way{};                     ///< that it went, and why
    bool is_reported = false;
    std::chrono::steady_clock::duration time{};  ///< in its calls
    std::string last_error{};
};

OpenFile& open_file(int ncid);

/// While one lives, NetCDF's calls are slabio's own or the library's, and go straight to the stock library.
class Inside {
public:
    /// Counts the time as the file's.
    explicit Inside(OpenFile& file);
    ~Inside();
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;

    static bool is_any() { return any_lives; }

private:
    static inline bool any_lives = false;
    OpenFile& file_;
    std::chrono::steady_clock::time_point start_;
};

/// Has the file's calls come here.
void intercept(int ncid, OpenFile& file);
/// In a `catch`. Says why, unless the stock library has; gives the status for the program.
int status_of_exception(OpenFile& file);
/// Collective. From now on, the stock library has the file, under the same ncid.
void fall_back(OpenFile& file, const std::string& why);
/// nc_close or nc_abort.
int close_file(int ncid, bool aborts, void* memory);

}  // namespace slabio::interpose
