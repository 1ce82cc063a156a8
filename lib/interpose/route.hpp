// Which way a file goes, and what the program's user is told of that.
#pragma once

#include <bit>
#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace slabio::interpose {

/// The file must go to the stock library. It says why.
struct Lack : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The stock library's answer, which the program is to get as it is.
struct StockError : std::runtime_error {
    StockError(int error, const char* message) : std::runtime_error(message), status(error) {}
    int status;
};

/// Whether `slabio run` has passed this option, which it does in the environment.
bool has_option(std::string_view option);
inline constexpr const char* strict = "--strict was given";

/// Why slabio cannot take a file by this name, or null.
const char* oddity_of(std::string_view path);

/// MPI's handles are integers in one MPI, and pointers in another.
template <class Handle>
Handle handle_from(std::intptr_t bits) {
    if constexpr (std::is_pointer_v<Handle>) {
        return std::bit_cast<Handle>(bits);
    } else {
        return static_cast<Handle>(bits);
    }
}

template <class Handle>
std::intptr_t bits_of(Handle handle) {
    if constexpr (std::is_pointer_v<Handle>) {
        return std::bit_cast<std::intptr_t>(handle);
    } else {
        return handle;
    }
}

/// NetCDF-C writes classic files through PnetCDF, which is why the order matters.
enum class Library : std::uint8_t { none, netcdf, pnetcdf };

struct Route {
    using Clock = std::chrono::steady_clock;

    Library library = Library::none;
    std::string path{};
    bool is_root = true;
    bool is_reported = false;
    std::string way = "slabio";  ///< that it went, and why
    Clock::duration time{};      ///< in its calls
    std::string last_error{};

    void note_stock(const std::string& why, bool after_slabio = false);
    /// Prints its line, once at most.
    void report();
    /// In a `catch`. Says why, unless the stock library has; gives the status for the program.
    int status_of_exception();
};

/// While one lives, the calls of a file's library are slabio's own or that library's, and go straight to
/// stock. The time counts as the file's.
class Inside {
public:
    explicit Inside(Route& route);
    ~Inside();
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;

    static bool of(Library library) { return innermost >= library; }

private:
    static inline thread_local Library innermost = Library::none;
    Library outer_;
    Route& route_;
    Route::Clock::time_point start_;
};

}  // namespace slabio::interpose
