#include "mpi/syncs.hpp"

#include <cerrno>
#include <filesystem>

#include "support/disk.hpp"

namespace slabio::test {
namespace {

int watch_syncs(const DiskCall& call, const MakeCall& make) {
    if (call.kind != DiskCall::Kind::sync || std::filesystem::is_directory(call.path)) {
        return make();
    }
    const bool is_journal = call.path.ends_with(".slabio-journal");
    if (syncs().fail || (syncs().fail_data && !is_journal)) {
        return ENOSPC;
    }
    ++(is_journal ? syncs().of_journal : syncs().of_data);
    return make();
}

}  // namespace

Syncs& syncs() {
    static Syncs instance;
    static const HookedDisk disk(watch_syncs);
    return instance;
}

}  // namespace slabio::test
