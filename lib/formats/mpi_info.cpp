#include "formats/libraries.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

MpiInfo::MpiInfo(Hints hints) {
    // Write sieving reads a stretch of the file, changes parts of it and writes it all back, undoing whatever
    // another rank wrote in between.
    hints["romio_ds_write"] = "disable";
    // All writes are independent.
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
