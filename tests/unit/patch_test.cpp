#include "formats/patch.hpp"

#include <gtest/gtest.h>

#include <cerrno>

#include "support/disk.hpp"
#include "support/plain_array.hpp"

namespace slabio::test {
namespace {

using namespace detail;

std::string contents_of(const PosixFile& file) {
    return text_of(file.read(0, file.size()));
}

TEST(Patches, LaterEditsWinAsInAPlainArray) {
    for (std::size_t seed = 0; seed < 200; ++seed) {
        Dice dice(seed);
        Patch patch;
        std::string expected(60, '.');
        for (char letter = 'a'; letter < 'i'; ++letter) {
            const Box box = dice.box_in(60);
            const std::string text(box.count[0] - 1, letter);
            patch.put(box.start[0], bytes_of(text));
            expected.replace(box.start[0], text.size(), text);
        }
        Patch copy;
        copy.merge(patch.encode());
        const Box box = dice.box_in(60);
        Bytes seen(box.count[0], std::byte{'.'});
        copy.lay_over(box.start[0], seen);
        ASSERT_EQ(text_of(seen), expected.substr(box.start[0], box.count[0])) << seed;
    }
}

TEST(Patches, CommitThatStopsAtAnyCallLeavesAllOrNothing) {
    Patch patch;
    patch.put(0, bytes_of("A"));
    patch.put(4, bytes_of("NEW"));
    patch.put(12, bytes_of("!"));
    std::vector<std::string> states;
    for (std::size_t allowed = 0; states.empty() || states.back() != "done"; ++allowed) {
        PosixFile file = PosixFile::in_memory();
        file.write(0, bytes_of("an  old file"));
        try {
            const HookedDisk disk(
                [left = allowed](auto&, auto& make) mutable { return left == 0 ? EIO : (--left, make()); });
            commit(file, patch, 13);
            states.emplace_back("done");
        } catch (const Error&) {
            const auto pending = pending_patch(file);
            states.emplace_back(pending ? "pending" : "none");
            states.back() += pending && text_of(file.read(0, 12)) != "an  old file" &&
                                     text_of(file.read(0, 13)) != "An  NEW file!"
                                 ? ", half"
                                 : "";
        }
        finish_pending_patch(file);
        EXPECT_EQ(contents_of(file), states.back() == "none" ? "an  old file" : "An  NEW file!");
    }
    EXPECT_EQ(states, (std::vector<std::string>{"none", "pending", "pending", "pending", "pending, half",
                                                "pending", "pending", "done"}));
}

TEST(Patches, OneThatIsDamagedOrLiesElsewhereIsNoPatch) {
    PosixFile file = PosixFile::in_memory();
    Patch patch;
    patch.put(1, bytes_of("text"));
    {
        const HookedDisk disk(
            [](auto& call, auto& make) { return call.kind == DiskCall::Kind::sync ? EIO : make(); });
        EXPECT_THROW(commit(file, patch, 8), Error);
    }
    const Bytes whole_file = file.read(0, file.size());
    for (std::size_t at = 8; at < whole_file.size(); ++at) {
        ASSERT_TRUE(pending_patch(file));
        file.write(at, std::array{~whole_file[at]});
        EXPECT_FALSE(pending_patch(file)) << at;
        file.write(0, whole_file);
    }
    file.write(whole_file.size(), whole_file);  // as a program might store it in a variable
    EXPECT_FALSE(pending_patch(file));
}

}  // namespace
}  // namespace slabio::test
