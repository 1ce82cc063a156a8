#include <gtest/gtest.h>
#include <mpi.h>

#include <iostream>

#include "mpi/fixture.hpp"

namespace {

/// What ranks other than 0 print: their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo& test) override {
        name_ = std::string(test.test_suite_name()) + "." + test.name();
    }

    void OnTestPartResult(const testing::TestPartResult& result) override {
        if (result.failed()) {
            std::cout << "rank " << slabio::test::rank() << ", " << name_ << ": " << result << std::flush;
        }
    }

    std::string name_;
};

}  // namespace

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    testing::InitGoogleTest(&argc, argv);
    if (slabio::test::rank() != 0) {
        auto& listeners = testing::UnitTest::GetInstance()->listeners();
        delete listeners.Release(listeners.default_result_printer());
        listeners.Append(new FailurePrinter);
    }
    int status = RUN_ALL_TESTS();
    if (testing::UnitTest::GetInstance()->test_to_run_count() == 0) {
        std::cerr << "the filter selects no test\n";
        status = 1;
    }
    MPI_Finalize();
    return status;
}
