// MPI-IO's collective write, as slabio opens a file for it.
#include "mpi/fixture.hpp"
#include "support/disk.hpp"
#include "transport/mpi_file.hpp"

namespace slabio::test {
namespace {

class WritesTogether : public FileTest {};

INSTANTIATE_TEST_SUITE_P(Formats, WritesTogether, testing::Values("raw"), format_name);

// Trap: Open MPI 5.0.10 reversed the meaning of `collective_buffering`.
TEST_P(WritesTogether, MpiMakesNoExchangeOfItsOwn) {
    constexpr std::size_t length = 100;
    constexpr std::size_t count = 50;
    const detail::Bytes values(length, static_cast<std::byte>(rank() + 1));
    std::vector<detail::MpiFile::Stretch> interleaved;
    for (std::size_t i = 0; i < count; ++i) {
        interleaved.push_back({(i * ranks() + rank()) * length, values});
    }
    detail::MpiFile file(MPI_COMM_WORLD, {path, detail::PosixFile::Access::write_or_create}, {},
                         MPI_MODE_CREATE | MPI_MODE_RDWR);
    detail::Bytes written;
    {
        const HookedDisk disk([&](const DiskCall& call, const MakeCall& make) {
            if (call.path == path && call.kind == DiskCall::Kind::write) {
                written.insert(written.end(), call.bytes.begin(), call.bytes.end());
            }
            return make();
        });
        file.write_together(interleaved);
    }
    file.close();
    EXPECT_EQ(written.size(), count * length);
    EXPECT_EQ(std::ranges::count(written, values[0]), count * length);
}

}  // namespace
}  // namespace slabio::test
