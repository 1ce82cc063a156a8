// The CUDA code against a plain loop. It uses no test library, since a bare GPU machine has none.
#include <chrono>
#include <cstdio>
#include <thread>

#include "../device/cuda_device.hpp"
#include "samples.hpp"

namespace {

using namespace slabio::stats;
using test::Sample;
using Bytes = std::vector<std::byte>;

constexpr int exit_skipped = 77;

void expect(bool holds, const std::string& what) {
    if (!holds) {
        throw std::runtime_error(what);
    }
}

std::intptr_t address_of(const void* pointer) {
    return reinterpret_cast<std::intptr_t>(pointer);
}

Owned<std::byte> uploaded(const Bytes& bytes, std::size_t offset = 0) {
    auto memory = device_array(offset + bytes.size() + 1);
    check(cudaMemcpy(memory.get() + offset, bytes.data(), bytes.size(), cudaMemcpyHostToDevice), "upload");
    check(cudaDeviceSynchronize(), "upload");
    return memory;
}

/// Runs an errand with statistics, with a download and with both.
void expect_sample(Device& device, Errand errand, const Sample& sample) {
    errand.bytes = sample.bytes.size();
    for (const int what : {3, 1, 2}) {
        Bytes arrived;
        errand.numbers = (what & 1) != 0 ? std::optional(sample.numbers) : std::nullopt;
        errand.arrive = nullptr;
        if ((what & 2) != 0) {
            errand.arrive = [&](const std::byte* values, std::size_t size) {
                expect(size <= piece_bytes, "a piece is over the bound");
                arrived.insert(arrived.end(), values, values + size);
            };
        }
        const Tallies found = device.run(errand);
        const std::string subject = std::to_string(errand.bytes) + " bytes of kind " +
                                    std::to_string(static_cast<int>(sample.numbers.kind));
        expect(!errand.numbers || found == sample.expected,
               subject + ": " + test::to_text(found) + ", not " + test::to_text(sample.expected));
        expect(!errand.arrive || arrived == sample.bytes, subject + " came down changed");
    }
}

void contiguous_values_agree_with_a_loop(Device& device, std::mt19937_64& dice) {
    for (const Numbers& type : test::every_type()) {
        for (std::size_t trial = 0; trial < 150; ++trial) {
            const std::size_t most = trial % 30 == 0 ? 3'000'000 : std::size_t{40} << (trial % 3 * 5);
            const Sample sample = test::draw_sample(type, dice() % most, dice);
            const std::size_t offset = dice() % 32 * (trial % 4 == 0 ? 1 : type.cell_bytes());
            const auto memory = uploaded(sample.bytes, offset);
            expect_sample(device, {0, address_of(memory.get() + offset)}, sample);
        }
    }
}

/// Spreads a sample over rows with NaNs between them, backwards or not, and hands them on `group` at a time.
void expect_rows(Device& device, const Sample& sample, std::size_t row_bytes, std::size_t gap, bool backwards,
                 std::size_t group) {
    const std::size_t rows = sample.bytes.size() / row_bytes;
    const std::size_t pitch = row_bytes + gap;
    const auto place_of = [&](std::size_t row) { return (backwards ? rows - 1 - row : row) * pitch; };
    Bytes spread(rows * pitch, std::byte{0xff});
    for (std::size_t row = 0; row < rows; ++row) {
        std::memcpy(&spread[place_of(row)], &sample.bytes[row * row_bytes], row_bytes);
    }
    const auto memory = uploaded(spread);
    const auto walk = [&](std::size_t from, std::size_t size, const Errand::Visit& visit) {
        while (size > 0) {
            const std::size_t bytes = std::min(size, row_bytes - from % row_bytes);
            const std::size_t count = bytes == row_bytes ? std::min(group, size / row_bytes) : 1;
            visit({address_of(memory.get() + place_of(from / row_bytes) + from % row_bytes),
                   static_cast<std::ptrdiff_t>(pitch) * (backwards ? -1 : 1), count, bytes});
            from += count * bytes;
            size -= count * bytes;
        }
    };
    expect_sample(device, {0, 0, walk}, sample);
}

void strided_and_scattered_values_agree_with_a_loop(Device& device, std::mt19937_64& dice) {
    for (const Numbers& type : test::every_type()) {
        for (std::size_t trial = 0; trial < 24; ++trial) {
            const std::size_t columns = trial % 4 == 0 ? 1 : 1 + dice() % 700;
            const std::size_t rows = 1 + dice() % ((trial % 3 == 0 ? 1'500'000 : 3000) / columns);
            const std::size_t gap = dice() % 20 * (trial % 5 == 0 ? 1 : type.cell_bytes());
            expect_rows(device, test::draw_sample(type, rows * columns, dice), columns * type.cell_bytes(),
                        gap, dice() % 2 == 0, std::array<std::size_t, 3>{1, 7, SIZE_MAX}.at(dice() % 3));
        }
    }
}

void counts_pass_32_bits(Device& device, std::mt19937_64& /*dice*/) {
    const std::size_t bytes = (std::size_t{1} << 32U) + 1001;
    const auto memory = device_array(bytes);
    check(cudaMemset(memory.get(), 5, bytes), "fill");
    check(cudaMemset(memory.get() + bytes - 500, 9, 2), "fill");
    const auto scan = [&](std::int8_t fill) {
        return device.run(
            {bytes, address_of(memory.get()), {}, nullptr, Numbers::of(Kind::int8, 1, &fill)})[0];
    };
    expect(scan(9) == Tally{5, 5, bytes - 2, 0} && scan(5) == Tally{9, 9, 2, 0}, "the counts are wrong");
}

void work_on_the_callers_stream_comes_first(Device& device, std::mt19937_64& dice) {
    const Sample sample = test::draw_sample({Kind::int32}, 1'000'000, dice);
    const auto source = uploaded(sample.bytes);
    const auto memory = uploaded(Bytes(sample.bytes.size(), std::byte{0x55}));
    const Stream stream = new_stream();
    const auto dawdle = [](void* /*nothing*/) {
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
    };
    check(cudaLaunchHostFunc(stream.get(), dawdle, nullptr), "hold up the stream");
    check(cudaMemcpyAsync(memory.get(), source.get(), sample.bytes.size(), cudaMemcpyDefault, stream.get()),
          "copy");
    expect_sample(device, {0, address_of(memory.get()), {}, stream.get()}, sample);
}

void a_failure_on_arrival_leaves_the_device_usable(Device& device, std::mt19937_64& dice) {
    const Sample sample = test::draw_sample({Kind::float64}, 500'000, dice);
    const auto memory = uploaded(sample.bytes);
    bool thrown = false;
    try {
        device.run(
            {sample.bytes.size(),
             address_of(memory.get()),
             {},
             nullptr,
             sample.numbers,
             [](const std::byte* /*values*/, std::size_t /*size*/) { throw std::range_error("full"); }});
    } catch (const std::range_error&) {
        thrown = true;
    }
    expect(thrown, "the failure was lost");
    expect_sample(device, {0, address_of(memory.get())}, sample);
}

void memories_are_told_apart(Device& device, std::mt19937_64& dice) {
    const Driver& driver = built_in_driver();
    const Sample sample = test::draw_sample({Kind::float32}, 5000, dice);
    expect(driver.is_loaded(), "the driver was not found");
    expect(!driver.locate(address_of(sample.bytes.data())), "the heap counts as device memory");
    expect(!driver.locate(address_of(pinned_array(100).get())), "pinned memory counts as device memory");
    const auto plain = driver.locate(address_of(device_array(100).get() + 99));
    expect(plain && !plain->is_managed, "device memory was not recognised");

    void* memory = nullptr;
    check(cudaMallocManaged(&memory, sample.bytes.size(), cudaMemAttachGlobal), "allocate managed memory");
    const Owned<void> owner(memory, cudaFree);
    std::memcpy(memory, sample.bytes.data(), sample.bytes.size());
    const auto managed = driver.locate(address_of(memory));
    expect(managed && managed->is_managed, "managed memory was not recognised");
    expect_sample(device, {0, address_of(memory)}, sample);
}

}  // namespace

int main() {
    const Driver& driver = built_in_driver();
    if (const int here = 0; driver.locate(address_of(&here)) || driver.is_loaded()) {
        std::puts("FAILED: asking about host memory started the driver");
        return 1;
    }
    if (const std::string absence = driver.absence(); !absence.empty()) {
        std::printf("skipped: %s\n", absence.c_str());
        return exit_skipped;
    }
    using Test = void (*)(Device&, std::mt19937_64&);
    const std::vector<std::pair<const char*, Test>> tests{
        {"contiguous values agree with a loop", contiguous_values_agree_with_a_loop},
        {"strided and scattered values agree with a loop", strided_and_scattered_values_agree_with_a_loop},
        {"counts pass 32 bits", counts_pass_32_bits},
        {"work on the caller's stream comes first", work_on_the_callers_stream_comes_first},
        {"a failure on arrival leaves the device usable", a_failure_on_arrival_leaves_the_device_usable},
        {"memories are told apart", memories_are_told_apart}};
    int status = 0;
    for (const auto& [name, run] : tests) {
        try {
            std::mt19937_64 dice(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases in every run
            run(*driver.open(0), dice);
            std::printf("ok: %s\n", name);
        } catch (const std::exception& error) {
            std::printf("FAILED: %s: %s\n", name, error.what());
            status = 1;
        }
    }
    return status;
}
