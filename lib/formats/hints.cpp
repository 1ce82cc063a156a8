#include <algorithm>
#include <cstdlib>

#include "formats/libraries.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

std::size_t stripe_bytes_of(const Hints& hints) {
    const auto stripe = hints.find("striping_unit");
    return stripe == hints.end() ? 0 : std::strtoull(stripe->second.c_str(), nullptr, 10);
}

Alignment alignment_for(const Hints& hints) {
    constexpr std::size_t least_aligned_bytes = 64 * kibibyte;
    const std::size_t stripe = stripe_bytes_of(hints);
    if (stripe == 0 || stripe > gibibyte || stripe % page_bytes != 0) {
        return {least_aligned_bytes, page_bytes};
    }
    return {std::max(stripe, least_aligned_bytes), stripe};
}

MpiInfo::MpiInfo(Hints hints) {
    // Write sieving reads a stretch of the file, changes parts of it and writes it all back, undoing whatever
    // another rank wrote in between.
    hints["romio_ds_write"] = "disable";
    // A write that fails in ROMIO's own exchange hangs the other ranks, and slabio's has been made by then.
    hints.try_emplace("romio_cb_write", "disable");
#ifdef OPEN_MPI
    // One that fails in Open MPI's leaves a request behind, and then no file of the process can be synced. It
    // reads this hint the wrong way round: anything but "false" switches its exchange off.
    hints.try_emplace("collective_buffering", "true");
#endif
    // Any rank may write independently.
    hints["romio_no_indep_rw"] = "false";
    for (const auto& [name, value] : hints) {
        if (name.empty() || name.size() >= MPI_MAX_INFO_KEY || value.empty() ||
            value.size() >= MPI_MAX_INFO_VAL) {
            fail(ErrorCode::settings,
                 "the name or value of the MPI hint \"{}\" is empty, or too long for this MPI", name);
        }
    }
    MPI_Info_create(&info_);
    for (const auto& [name, value] : hints) {
        MPI_Info_set(info_, name.c_str(), value.c_str());
    }
}

}  // namespace slabio::detail
