// Variables of strings and of booleans, and a reader without MPI.
#include <netcdf.h>

#include <array>

#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

using Texts = std::vector<std::string>;

class Strings : public FileTest {
protected:
    /// As NetCDF-C reads them.
    [[nodiscard]] Texts stock_strings(const std::string& name, std::size_t count) const {
        int file = 0;
        int variable = 0;
        std::vector<char*> pointers(count);
        EXPECT_EQ(nc_open(path.c_str(), NC_NOWRITE, &file), NC_NOERR);
        EXPECT_EQ(nc_inq_varid(file, name.c_str(), &variable), NC_NOERR);
        EXPECT_EQ(nc_get_var_string(file, variable, pointers.data()), NC_NOERR);
        Texts texts(count);
        std::ranges::transform(pointers, texts.begin(), [](auto* each) { return each ? each : ""; });
        nc_free_string(count, pointers.data());
        nc_close(file);
        barrier();
        return texts;
    }

    Dimension station = schema.dimension("station", 3);
    Variable<int> height = schema.variable<int>("height", {station});
    Texts names{"Ny-Ålesund", "", std::string(70'000, 'x')};
};

INSTANTIATE_TEST_SUITE_P(Formats, Strings, all_formats(), format_name);

TEST_P(Strings, RankZerosAreStoredAndCanBeReplacedAfterAResume) {
    Writer writer = open();
    const StringVariable variable{"station", {"station"}, {{"long_name", "name"}}};
    if (is_cdf5()) {
        EXPECT_TRUE(throws(ErrorCode::unsupported, {"CDF-5 has no strings"},
                           [&] { writer.put_strings(variable, names); }));
        return;
    }
    writer.put_strings(variable, rank() == 0 ? names : Texts());
    writer.put_strings({"title"}, {"one"});
    writer.put_strings({"code", {"station"}, {}, 2}, {"ab", "c"}, 1);
    plan_and_put(writer, height, own_share({whole(height.shape)}));
    EXPECT_TRUE(writer.close().complete);
    EXPECT_EQ(stock_strings("station", 3), names);

    writer = resume();
    writer.put_strings(variable, {names[1] = "Jungfraujoch"}, 1);
    writer.close();
    const Reader reader = read();
    EXPECT_EQ(reader.strings("station"), names);
    EXPECT_EQ(reader.strings("title"), Texts{"one"});
    EXPECT_EQ(reader.strings("code"), (Texts{"", "ab", "c"}));
    const StringVariable& found = reader.string_variables().at(0);
    EXPECT_EQ(std::tuple(found.name, found.dimensions, found.shape, found.attributes.at(0).value.text()),
              std::tuple("station", Texts{"station"}, Shape(3), "name"));
    EXPECT_EQ(reader.string_variables().at(2).fixed_length, path.ends_with(".h5") ? 2 : 0);
    EXPECT_EQ(reader.info().unreadable, Texts());
    EXPECT_TRUE(throws(ErrorCode::unsupported, {"holds strings"},
                       [&] { static_cast<void>(reader.variable<char>("title")); }));
    EXPECT_TRUE(is_stored(height));
}

TEST_P(Strings, BadOnesAreRefusedOnAllRanksAndChangeNothing) {
    if (is_cdf5()) {
        return;
    }
    const Dimension time = schema.unlimited_dimension("time");
    Writer writer = open();
    const StringVariable good{"name", {"station"}};
    writer.put_strings(good, names);
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, {"not whole rows"}, [&] { writer.put_strings(good, names, 1); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"zero byte"},
                       [&] { writer.put_strings(good, {std::string("a\0b", 3)}); }));
    EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"has the shape 3"},
                       [&] { writer.put_strings({"name"}, {"a"}); }));
    EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"something else"}, [&] {
        writer.put_strings({"height", {"station"}}, names);
    }));
    EXPECT_TRUE(throws(ErrorCode::not_found, {"\"nowhere\""}, [&] {
        writer.put_strings({"b", {"nowhere"}}, {});
    }));
    EXPECT_TRUE(throws(ErrorCode::not_found, {"group \"g\""}, [&] { writer.put_strings({"g/b"}, {"a"}); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"first"}, [&] {
        writer.put_strings({"b", {"station", time.name}}, {});
    }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"room for 2"}, [&] {
        writer.put_strings({"b", {}, {}, 2}, {"abc"});
    }));
    Schema more = schema;
    more.variable<int>("name");
    EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"something else"}, [&] { writer.define(more); }));
    writer.close();
    EXPECT_EQ(read().strings("name"), names);
    EXPECT_EQ(read().string_variables().size(), 1);
}

TEST_P(Strings, CharactersAndBooleansNeedNoMpiToBeRead) {
    const auto code = schema.variable<char>("code", {station, schema.dimension("length", 2)});
    const auto land = schema.variable<std::int8_t>("land", {station}, {.boolean = true});
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"int8"},
                       [&] { schema.variable<int>("wide", {}, {.boolean = true}); }));
    const std::array flags{true, false, true};
    Writer writer = open();
    if (is_last_rank()) {
        writer.put(code, whole(code.shape), std::string("abc\0\0\0", 6));
        writer.put(land, whole(land.shape), truths(flags));
    }
    writer.close();

    const Reader reader(path);
    EXPECT_EQ(reader.strings("code"), (Texts{"ab", "c", ""}));
    EXPECT_TRUE(reader.schema().find_variable("land")->is_boolean());
    std::array<bool, 3> back{};
    Batch batch;
    batch.add(land, whole(land.shape), truths(back));
    reader.get_all(batch);
    EXPECT_EQ(back, flags);
    EXPECT_EQ(verify(path).checked_cells, 9);
    barrier();
}

}  // namespace
}  // namespace slabio::test
