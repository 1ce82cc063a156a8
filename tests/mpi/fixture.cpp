#include "mpi/fixture.hpp"

#include <netcdf.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "comm/mpi_call.hpp"
#include "support/file_system.hpp"

namespace slabio::test {
namespace {

/// Opens a variable with NetCDF-C, and calls `use(group, variable)`.
void with_stock(const std::string& path, const std::string& variable,
                const std::function<void(int, int)>& use) {
    detail::look_up_anew(path);  // Another node may just have written it.
    detail::PosixFile(path, detail::PosixFile::Access::read).refresh();
    int file = 0;
    ASSERT_EQ(nc_open(path.c_str(), NC_NOWRITE, &file), NC_NOERR);
    int group = file;
    const std::size_t slash = variable.rfind('/');
    if (slash != std::string::npos) {
        EXPECT_EQ(nc_inq_grp_full_ncid(file, variable.substr(0, slash).c_str(), &group), NC_NOERR);
    }
    int id = 0;
    EXPECT_EQ(nc_inq_varid(group, variable.substr(slash + 1).c_str(), &id), NC_NOERR);
    use(group, id);
    nc_close(file);
}

}  // namespace

std::size_t rank() {
    int value = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &value);
    return static_cast<std::size_t>(value);
}

std::size_t ranks() {
    int value = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &value);
    return static_cast<std::size_t>(value);
}

std::size_t sum_over_ranks(std::size_t value) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &request);
    detail::wait(request);  // There may be more ranks than cores.
    return value;
}

void barrier() {
    sum_over_ranks(0);
}

void on_root(const std::function<void()>& work) {
    barrier();
    if (rank() == 0) {
        work();
    }
    barrier();
}

bool eventually(const std::function<bool()>& holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (!holds()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
}

std::size_t cases(std::size_t usual) {
    const char* effort = std::getenv("TEST_EFFORT");
    return effort != nullptr ? usual * std::stoul(effort) : usual;
}

std::vector<const char*> in_turn(const std::vector<const char*>& formats) {
    const char* turn = std::getenv("TEST_TURN");
    if (turn == nullptr || std::getenv("TEST_EFFORT") != nullptr) {
        return formats;
    }
    return {formats[std::stoul(turn) % formats.size()]};
}

std::vector<Box> own_share(const std::vector<Box>& boxes) {
    std::vector<Box> own;
    for (std::size_t i = rank(); i < boxes.size(); i += ranks()) {
        own.push_back(boxes[i]);
    }
    return own;
}

std::vector<Box> rows_of(const Shape& matrix) {
    std::vector<Box> rows;
    for (std::size_t row = 0; row < matrix[0]; ++row) {
        rows.push_back({{row, 0}, {1, matrix[1]}});
    }
    return rows;
}

void stock_read(const std::string& path, const std::string& variable, void* values) {
    with_stock(path, variable,
               [&](int group, int id) { EXPECT_EQ(nc_get_var(group, id, values), NC_NOERR); });
}

std::size_t stock_length(const std::string& path, const char* dimension) {
    int file = 0;
    int id = 0;
    std::size_t length = 0;
    EXPECT_EQ(nc_open(path.c_str(), NC_NOWRITE, &file), NC_NOERR);
    EXPECT_EQ(nc_inq_dimid(file, dimension, &id), NC_NOERR);
    EXPECT_EQ(nc_inq_dimlen(file, id, &length), NC_NOERR);
    nc_close(file);
    return length;
}

std::vector<double> stock_attribute(const std::string& path, const std::string& variable, const char* name) {
    std::vector<double> values;
    with_stock(path, variable, [&](int group, int id) {
        std::size_t size = 0;
        if (nc_inq_attlen(group, id, name, &size) == NC_NOERR) {
            values.resize(size);
            EXPECT_EQ(nc_get_att_double(group, id, name, values.data()), NC_NOERR);
        }
    });
    return values;
}

FileSizeLimit::FileSizeLimit(bool applies, std::size_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{applies ? bytes : before_.rlim_cur, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
}

FileSizeLimit::~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    static_cast<void>(std::signal(SIGXFSZ, handler_));
}

FileTest::FileTest() : folder(testing::TempDir() + "slabio-test-XXXXXX") {
    if (rank() == 0) {
        EXPECT_NE(mkdtemp(folder.data()), nullptr);
    }
    barrier();
    MPI_Bcast(folder.data(), static_cast<int>(folder.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
    detail::look_up_anew(folder);
    path = folder + "/data." + GetParam();
}

FileTest::~FileTest() {
    on_root([&] { std::filesystem::remove_all(folder); });
}

void FileTest::crash_after(const std::function<void(Writer&)>& work, Mode mode, Settings settings) const {
    // Nothing goes on in the background while the two files are copied.
    settings.sync.background = Background::off;
    settings.write.transport = Transport::mpiio;
    on_root([&] {
        {
            Writer writer(MPI_COMM_SELF, path, schema, {.mode = mode, .settings = settings});
            work(writer);
            std::filesystem::copy_file(path, folder + "/file");
            std::filesystem::copy_file(journal(), folder + "/journal");
        }
        std::filesystem::rename(folder + "/file", path);
        std::filesystem::rename(folder + "/journal", journal());
    });
}

std::vector<std::string> FileTest::files_in_folder() const {
    barrier();
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        names.push_back(entry.path().string());
    }
    std::sort(names.begin(), names.end());
    barrier();
    return names;
}

}  // namespace slabio::test
