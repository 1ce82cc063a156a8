#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include <slabio/settings.hpp>

#include "support/expect_error.hpp"

namespace slabio::test {
namespace {

class SettingsFile : public testing::Test {
protected:
    void TearDown() override {
        std::filesystem::remove(path_);
        for (const std::string& name : variables_) {
            unsetenv(name.c_str());
        }
    }

    std::string saved(const std::string& text) {
        std::ofstream(path_, std::ios::binary) << text;
        return path_;
    }

    Settings load(const std::string& text, const Settings& base = {}) {
        return load_settings(base, saved(text));
    }

    testing::AssertionResult refused(const std::string& text, std::initializer_list<std::string_view> parts) {
        return throws(ErrorCode::settings, parts, [&] { load(text); });
    }

    void set(const std::string& name, const std::string& value) {
        setenv(variables_.emplace_back(name).c_str(), value.c_str(), 1);
    }

private:
    std::string path_ = testing::TempDir() + std::to_string(getpid()) + "-slabio.conf";
    std::vector<std::string> variables_;
};

TEST_F(SettingsFile, TomlAndJsonSayTheSame) {
    const Settings toml = load(R"([file]
format = "cdf5"
fill = "first"
[chunking]
size = [512, 256]
[sync]
mode = "independent"
checkpoints = 7
[stats]
level = "gpu_only"
threads = 3
[write]
buffer = "1 MiB"
route = "exchange"
aggregators = 2
[mpi_hints]
striping_factor = 16
[variables."BSE_*".chunking]
size = 1024
)");
    EXPECT_EQ(
        std::tuple(toml.file.format, toml.file.fill, toml.sync.mode, toml.stats.level, toml.write.route),
        std::tuple(Format::cdf5, Fill::first, SyncMode::independent, StatsLevel::gpu_only, Route::exchange));
    EXPECT_EQ(
        std::tuple(toml.sync.checkpoints, toml.stats.threads, toml.write.buffer, toml.write.aggregators),
        std::tuple(7U, 3U, 1048576U, 2U));
    EXPECT_EQ(toml.mpi_hints.at("striping_factor"), "16");
    EXPECT_EQ(settings_for(toml, "other").chunking.size, ChunkSize(512, 256));
    EXPECT_EQ(settings_for(toml, "BSE_RESONANT").chunking.size, ChunkSize(1024));

    const Settings json =
        load(R"({"file": {"format": "cdf5", "fill": "first"}, "chunking": {"size": [512, 256]},
        "sync": {"mode": "independent", "checkpoints": 7}, "stats": {"level": "gpu_only", "threads": 3},
        "write": {"buffer": 1048576, "route": "exchange", "aggregators": 2}, "mpi_hints": {"striping_factor": 16.0},
        "profile": {}, "variables": {"BSE_*": {"chunking": {"size": 1024}}}})");
    EXPECT_EQ(to_toml(json), to_toml(toml));
    EXPECT_EQ(to_toml(load(to_toml(toml))), to_toml(toml));
}

TEST_F(SettingsFile, FilesWorkAsPeopleSaveThem) {
    for (const std::string& text :
         {std::string("\xEF\xBB\xBF[sync]\r\ncheckpoints = 5\r\n"),
          std::string("[SYNC]\rCheckpoints = \" 5\""), std::string("# caf\xC3\xA9\nsync.checkpoints = 5.0"),
          std::string("\xEF\xBB\xBF{\"Sync.checkpoints\": \"5\"}\r\n")}) {
        EXPECT_EQ(load(text).sync.checkpoints, 5) << text;
    }
    EXPECT_FALSE(load("[compression]\nshuffle = False  # as in Python").compression.shuffle);
    EXPECT_EQ(load("file.format = \"NetCDF4\"").file.format, Format::netcdf4);
    EXPECT_EQ(load("").write.buffer, 64 << 20);
}

TEST_F(SettingsFile, AnotherEncodingThanUtf8IsNamedAsTheCause) {
    std::string utf16;
    for (const char c : std::string("[sync]\r\ncheckpoints = 5\r\n")) {
        utf16 += {c, '\0'};
    }
    for (const std::string& text : {"\xFF\xFE" + utf16, utf16, std::string("# caf\xE9\nsync.checkpoints = 5"),
                                    std::string("{\"profile.path\": \"caf\xE9\"}")}) {
        EXPECT_TRUE(refused(text, {"slabio.conf: the settings file is not UTF-8"})) << text;
    }
}

TEST_F(SettingsFile, AWordThatIsNoChoiceGetsTheChoices) {
    for (const char* text : {"sync.mode = false", "sync.background = \"on\"", "sync.checksums = 0",
                             "stats.level = true", "file.coherent = \"yes\"", "file.format = \"netcdf-4\""}) {
        EXPECT_TRUE(refused(text, {":1: bad value", "The choices are"})) << text;
    }
}

TEST_F(SettingsFile, SizesTakeTheUsualUnits) {
    for (const auto& [text, bytes] : {std::pair("\"64MB\"", 64'000'000),
                                      {"\"64 MiB\"", 64 << 20},
                                      {"'64mib'", 64 << 20},
                                      {"64 MiB", 64 << 20},
                                      {"\"1.5G\"", 3 << 29},
                                      {"\"4096\"", 4096},
                                      {"1e6", 1'000'000}}) {
        EXPECT_EQ(load(std::string("write.buffer = ") + text).write.buffer, bytes) << text;
    }
}

TEST_F(SettingsFile, AdiosSpellingsOfTheStatsLevelWork) {
    EXPECT_EQ(load("stats.level = 0").stats.level, StatsLevel::off);
    EXPECT_EQ(load("stats.level = \"GpuOnly\"").stats.level, StatsLevel::gpu_only);
    EXPECT_EQ(load("stats.level = 1", {.stats = {.level = StatsLevel::off}}).stats.level, StatsLevel::on);
}

TEST_F(SettingsFile, MistakesGetTheirLineAndTheNearestSpelling) {
    EXPECT_TRUE(refused("\n\n[stats]\nlevle = \"on\"",
                        {"slabio.conf:4: unknown setting \"stats.levle\"; did you mean \"stats.level\"?"}));
    EXPECT_TRUE(refused("{\"stats\": {\n\"threads\": 1,\n\"levle\":\n\"on\"}}", {":3:", "\"stats.level\"?"}));
    EXPECT_TRUE(
        refused("[sync]\nmode = \"indepedent\"", {":2:", "sync.mode", "did you mean \"independent\"?"}));
    EXPECT_TRUE(refused("[stast]", {":1:", "did you mean \"stats\"?"}));
    EXPECT_TRUE(refused("buffer = 5", {":1:", "\"write.buffer\"?"}));
    EXPECT_TRUE(refused("[mpi_hint]\na = 1", {":2:", "\"mpi_hints.a\"?"}));
    EXPECT_TRUE(refused("write.buffer = \"64 MiBs\"", {"\"64 MiB\"?"}));
    EXPECT_TRUE(refused("[variables.x]\nsync.mode = \"off\"", {":2:", "whole file"}));
    EXPECT_TRUE(refused("[variables.x]\nstats.level = \"of\"", {":2:", "\"off\"?"}));
    EXPECT_TRUE(refused("sync.mode = \"off\"\nSYNC.mode = \"off\"", {":2:", "already set"}));
    EXPECT_TRUE(refused("\n[sync\n", {":2:", "not valid TOML"}));
    EXPECT_TRUE(refused("{\n\"sync\": {]", {":2:", "not valid JSON"}));
    for (const char* text :
         {"sync.checkpoints = -1", "sync.checkpoints = 2.5", "write.buffer = \"0\"", "write.buffer = nan",
          "write.buffer = \"1,5 GB\"", "chunking.size = [512, 0]", "stats.level = -1", "stats.threads = 0"}) {
        EXPECT_TRUE(refused(text, {":1: bad value"})) << text;
    }
    EXPECT_TRUE(throws(ErrorCode::settings, {"absent.toml", "No such file"},
                       [] { load_settings({}, "absent.toml"); }));
}

TEST_F(SettingsFile, SizesInHintsReachMpiInBytes) {
    set("SLABIO_MPI_HINTS_STRIPING_UNIT", "4 MiB");
    const Settings program{.mpi_hints = {{"cb_buffer_size", "1M"}, {"nc_ibuf_size", "0"}, {"other", "1M"}}};
    const std::map<std::string, std::string> expected{
        {"striping_unit", "4194304"}, {"cb_buffer_size", "1048576"}, {"nc_ibuf_size", "0"}, {"other", "1M"}};
    EXPECT_EQ(load_settings(program).mpi_hints, expected);
}

TEST_F(SettingsFile, LaterSourcesWin) {
    const Settings program{.sync = {.mode = SyncMode::off, .checkpoints = 3},
                           .write = {.route = Route::exchange}};
    set("SLABIO_CONFIG",
        saved("sync.checkpoints = 4\nwrite.route = \"exchange\"\nvariables.v.stats.level = \"on\""));
    set("SLABIO_WRITE_ROUTE", "Auto");
    set("SLABIO_STATS_LEVEL", "off");
    set("SLABIO_MPI_HINTS_STRIPING_UNIT", "1048576");
    const Settings settings = load_settings(program);
    EXPECT_EQ(settings.sync.mode, SyncMode::off);
    EXPECT_EQ(settings.sync.checkpoints, 4);
    EXPECT_EQ(settings.write.route, Route::automatic);
    EXPECT_EQ(settings_for(settings, "v").stats.level, StatsLevel::off);
    EXPECT_EQ(settings.mpi_hints.at("striping_unit"), "1048576");
}

TEST_F(SettingsFile, LaterPatternsWinWhateverTheirAlphabeticalOrder) {
    const Settings settings = load(
        "[variables.\"z*\"]\nstats.level = \"off\"\nchunking.size = 8\n"
        "[variables.\"*eta\"]\nstats.level = \"gpu_only\"\n[stats]\nlevel = \"on\"");
    EXPECT_EQ(settings_for(settings, "zeta").stats.level, StatsLevel::gpu_only);
    EXPECT_EQ(settings_for(settings, "zeta").chunking.size, ChunkSize(8));
    EXPECT_EQ(settings_for(settings, "zulu").stats.level, StatsLevel::off);
    EXPECT_EQ(settings_for(settings, "alpha").stats.level, StatsLevel::on);
}

TEST_F(SettingsFile, EnvironmentAndProgramAreCheckedToo) {
    EXPECT_TRUE(throws(ErrorCode::settings, {"program's options", "sync.checkpoints"},
                       [] { load_settings({.sync = {.checkpoints = 0}}); }));
    set("SLABIO_ROOT", "/opt/slabio");
    EXPECT_EQ(load("").sync.checkpoints, 20);
    set("SLABIO_STATS_LEVLE", "off");
    EXPECT_TRUE(refused("", {"SLABIO_STATS_LEVLE", "did you mean SLABIO_STATS_LEVEL?"}));
}

}  // namespace
}  // namespace slabio::test
