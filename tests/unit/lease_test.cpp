#include "journal/lease.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include "journal/lock_file.hpp"
#include "support/expect_error.hpp"

namespace slabio::test {
namespace {

using namespace detail;

class Leases : public testing::Test {
protected:
    ~Leases() override { std::filesystem::remove(lock_path(file)); }

    /// As a writer on another node leaves it that has stopped.
    void leave_silent_lease(double timeout) const {
        PosixFile lock(lock_path(file), PosixFile::Access::write_or_create);
        LockHolder{7, timeout, "node7", "another boot", 4242, 1'700'000'000}.write(lock);
    }

    std::filesystem::path file = testing::TempDir() + "slabio-lease-" + std::to_string(getpid());
};

TEST_F(Leases, LiveHolderKeepsOthersOutAndIsNamed) {
    {
        Lease first(file, 3);
        for (const auto patience : {Lease::Patience::timeout, Lease::Patience::few_signs}) {
            EXPECT_TRUE(throws(ErrorCode::locked, {"process " + std::to_string(getpid()), "is alive"},
                               [&] { const Lease second(file, 0.1, patience); }));
        }
        EXPECT_NO_THROW(first.confirm());
    }
    EXPECT_FALSE(std::filesystem::exists(lock_path(file)));
}

TEST_F(Leases, SilentHolderIsTakenOverAndStopsIfItWakes) {
    leave_silent_lease(0.2);
    LeaseGuard stalled(PosixFile(lock_path(file), PosixFile::Access::write), {7, 0.2});
    stalled.confirm();
    const Lease next(file, 0.2);
    EXPECT_TRUE(
        next.predecessor().starts_with("process 4242 on node7, which locked it at 2023-11-14 22:13:20 UTC"));
    EXPECT_TRUE(throws(ErrorCode::locked, {"taken for dead"}, [&] { stalled.confirm(); }));
}

TEST_F(Leases, WithNoTimeoutTheWayOutIsNamed) {
    leave_silent_lease(0.2);
    EXPECT_TRUE(throws(ErrorCode::locked, {"4242 on node7", "slabio unlock " + file.string()},
                       [&] { const Lease next(file, 0); }));
    EXPECT_FALSE(Lease(file, 0.2, Lease::Patience::few_signs).predecessor().empty());
    EXPECT_TRUE(Lease(file, 0).predecessor().empty());
}

TEST_F(Leases, OfSeveralThatTakeOverAtOnceOneGoesOn) {
    leave_silent_lease(0.5);
    std::vector<std::future<std::unique_ptr<Lease>>> tries;
    while (tries.size() < 4) {
        tries.push_back(std::async(std::launch::async, [&] { return std::make_unique<Lease>(file, 1); }));
    }
    std::vector<std::unique_ptr<Lease>> winners;
    for (auto& each : tries) {
        try {
            winners.push_back(each.get());
        } catch (const Error& error) {
            EXPECT_EQ(error.code(), ErrorCode::locked) << error.what();
        }
    }
    EXPECT_EQ(winners.size(), 1);
}

TEST_F(Leases, LockFileReadsTheSameInALocaleWithADecimalComma) {
    struct Comma : std::numpunct<char> {
        [[nodiscard]] char do_decimal_point() const override { return ','; }
    };
    leave_silent_lease(0.25);
    const std::locale before = std::locale::global({std::locale::classic(), new Comma});
    const LockHolder holder = LockHolder::read({lock_path(file), PosixFile::Access::read});
    std::locale::global(before);
    EXPECT_EQ(holder.timeout, 0.25);
    EXPECT_EQ(holder.host, "node7");
}

// A client writes a whole page back, which may have 64 KiB.
TEST_F(Leases, LateSignOfLifeLeavesTheNewHoldersPageAlone) {
    leave_silent_lease(0.25);
    PosixFile lock(lock_path(file), PosixFile::Access::write);
    const Bytes page = lock.read(0, 65536);
    LockHolder().give_sign_of_life(lock);
    EXPECT_EQ(lock.read(0, 65536), page);
    EXPECT_EQ(LockHolder::read(lock).signs, 1);
}

TEST_F(Leases, TornLockFileIsTakenOver) {
    std::ofstream(lock_path(file)) << "token 12 timeout 1e400 host \"\xff";
    EXPECT_EQ(Lease(file, 0.1).predecessor(), "a process that has not left its name");
}

}  // namespace
}  // namespace slabio::test
