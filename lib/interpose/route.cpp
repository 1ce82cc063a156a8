#include "interpose/route.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include <slabio/error.hpp>

namespace slabio::interpose {

bool has_option(std::string_view option) {
    const char* const options = std::getenv("SLABIO_RUN");
    return options != nullptr && std::string_view(options).find(option) != std::string_view::npos;
}

const char* oddity_of(std::string_view path) {
    const bool is_odd =
        path.empty() || (path[0] >= 0 && path[0] <= ' ') || path.find(':') != std::string_view::npos;
    return is_odd ? "its name is not a plain path" : nullptr;
}

void Route::note_stock(const std::string& why, bool after_slabio) {
    way = fmt::format("{}stock {}, since {}", after_slabio ? "slabio, and then " : "",
                      library == Library::netcdf ? "NetCDF" : "PnetCDF", why);
}

void Route::report() {
    if (std::exchange(is_reported, false) && is_root) {
        fmt::print(stderr, "slabio: {}: {}; {:.4f} s in its calls\n", path, way,
                   std::chrono::duration<double>(time).count());
    }
}

int Route::status_of_exception() {
    constexpr int no_memory = -61;  // NC_ENOMEM and NC_EIO, in both libraries
    constexpr int io_failure = -68;
    try {
        throw;
    } catch (const StockError& error) {
        return error.status;
    } catch (const std::exception& error) {
        const auto* const own = dynamic_cast<const Error*>(&error);
        // All ranks hear of a program's mistake at once.
        const bool is_shared = own != nullptr && own->code() == ErrorCode::usage &&
                               std::string_view(error.what()).find(": rank ") == std::string_view::npos;
        if (std::exchange(last_error, error.what()) != error.what() && (is_root || !is_shared)) {
            fmt::print(stderr, "slabio: {}\n", error.what());
        }
        return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? no_memory : io_failure;
    }
}

Inside::Inside(Route& route)
    : outer_(std::exchange(innermost, route.library)),
      route_(route),
      start_(route.is_reported ? Route::Clock::now() : Route::Clock::time_point()) {}

Inside::~Inside() {
    innermost = outer_;
    route_.time += route_.is_reported ? Route::Clock::now() - start_ : Route::Clock::duration();
}

}  // namespace slabio::interpose
