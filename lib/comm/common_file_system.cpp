#include "comm/common_file_system.hpp"

#include <sys/stat.h>

namespace slabio::detail {

CommonFileSystem common_file_system(const Communicator& comm, const Nodes& nodes,
                                    const std::filesystem::path& folder) {
    const ByteSpan name = bytes_of(folder.native());
    const std::string roots = text_of(comm.broadcast({name.begin(), name.end()}));
    const auto is_same_on_all = [&](std::uint64_t value) {
        return comm.allreduce(value, MPI_BAND) == comm.allreduce(value, MPI_BOR);
    };
    const FileSystem own = file_system_of(roots);
    if (nodes.count == 1) {  // Containers on one node may each have a mount, and so a cache, of their own.
        struct stat status {};
        ::stat(roots.c_str(), &status);
        if (is_same_on_all(status.st_dev)) {
            return {own, true};
        }
    }
    if (!is_same_on_all(static_cast<std::uint64_t>(own)) || is_local(own)) {
        return {};
    }
    return {own, is_known_to_be_coherent(own)};
}

}  // namespace slabio::detail
