#pragma once

#include <gtest/gtest.h>
#include <mpi.h>
#include <sys/resource.h>

#include <functional>
#include <string>
#include <vector>

#include <slabio/slabio.hpp>

#include "support/expect_error.hpp"
#include "support/plain_array.hpp"

namespace slabio::test {

std::size_t rank();
std::size_t ranks();
inline bool is_last_rank() {
    return rank() + 1 == ranks();
}
void barrier();
std::size_t sum_over_ranks(std::size_t value);
/// Runs `work` on rank 0 while the others wait.
void on_root(const std::function<void()>& work);

/// Whether `holds` becomes true within half a minute.
bool eventually(const std::function<bool()>& holds);

/// How many cases a property test draws: `usual` times the environment's TEST_EFFORT, if that is set.
std::size_t cases(std::size_t usual);

/// Every `ranks()`-th box, from this rank's on.
std::vector<Box> own_share(const std::vector<Box>& boxes);
/// The rows of a matrix, each as a box.
std::vector<Box> rows_of(const Shape& matrix);

/// A whole variable as NetCDF-C reads it, which it can in all three formats.
void stock_read(const std::string& path, const std::string& variable, void* values);
/// A dimension's length likewise.
std::size_t stock_length(const std::string& path, const char* dimension);
/// A variable's attribute likewise, converted to doubles; empty if there is none.
std::vector<double> stock_attribute(const std::string& path, const std::string& variable, const char* name);

/// A test that runs once for each format, in a folder of its own.
class FileTest : public testing::TestWithParam<const char*> {
protected:
    FileTest();
    ~FileTest() override;

    [[nodiscard]] bool is_cdf5() const { return path.ends_with(".cdf5"); }
    [[nodiscard]] std::string journal() const { return path + ".slabio-journal"; }
    [[nodiscard]] std::vector<std::string> files_in_folder() const;

    /// Adds a variable with dimensions of its own to `schema`.
    template <class T>
    Variable<T> define(const std::string& name, const Shape& shape, const VariableOptions& options = {}) {
        std::vector<Dimension> dimensions;
        for (const std::size_t length : shape) {
            dimensions.push_back(schema.dimension(name + "_" + std::to_string(dimensions.size()), length));
        }
        return schema.variable<T>(name, dimensions, options);
    }

    [[nodiscard]] Writer open(const Settings& settings = {}) const {
        return {MPI_COMM_WORLD, path, schema, {.settings = settings}};
    }
    [[nodiscard]] Writer resume(const Settings& settings = {}) const {
        return {MPI_COMM_WORLD, path, schema, {.mode = Mode::resume, .settings = settings}};
    }
    /// Rank 0 alone runs `work`, and the file and its journal are left as a kill at that moment would leave
    /// them.
    void crash_after(const std::function<void(Writer&)>& work, Mode mode = Mode::create,
                     Settings settings = {}) const;
    [[nodiscard]] Reader read() const { return {MPI_COMM_WORLD, path}; }

    template <class T>
    static void put(Writer& writer, const Variable<T>& variable, const Box& box, std::size_t salt = 0) {
        writer.put(variable, box, values_of<T>(variable.shape, box, salt));
    }

    /// Plans the boxes, puts those that come back, and gives their number.
    template <class T>
    static std::size_t plan_and_put(Writer& writer, const Variable<T>& variable,
                                    const std::vector<Box>& boxes, std::size_t salt = 0) {
        const std::vector<Box> lacking = writer.plan(variable, boxes);
        for (const Box& box : lacking) {
            put(writer, variable, box, salt);
        }
        return lacking.size();
    }

    template <class T>
    [[nodiscard]] std::vector<T> stock(const Variable<T>& variable) const {
        std::vector<T> values(variable.shape.cells());
        stock_read(path, variable.name, values.data());
        return values;
    }

    /// Whether the stock library finds the test values in every cell.
    template <class T>
    [[nodiscard]] testing::AssertionResult is_stored(const Variable<T>& variable) const {
        const bool same = stock(variable) == values_of<T>(variable.shape, whole(variable.shape));
        barrier();  // The file may be replaced next.
        return testing::AssertionResult(same) << variable.name << " has other values";
    }

    std::string folder;
    std::string path;
    Schema schema;
};

/// While it lives, this rank cannot write beyond `bytes` in any file, if `applies`.
class FileSizeLimit {
public:
    FileSizeLimit(bool applies, std::size_t bytes);
    ~FileSizeLimit();
    FileSizeLimit(const FileSizeLimit&) = delete;
    FileSizeLimit& operator=(const FileSizeLimit&) = delete;

private:
    rlimit before_{};
    void (*handler_)(int);
};

/// All of the formats, or the one whose turn the environment's TEST_TURN says it is, unless TEST_EFFORT is
/// set.
std::vector<const char*> in_turn(const std::vector<const char*>& formats);

inline auto all_formats() {
    return testing::ValuesIn(in_turn({"nc", "h5", "cdf5"}));
}

inline std::string format_name(const testing::TestParamInfo<const char*>& info) {
    return info.param;
}

}  // namespace slabio::test
