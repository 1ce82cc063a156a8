#include <fmt/format.h>

#include <slabio/schema.hpp>

#include "schema/facts.hpp"
#include "support/expect_error.hpp"
#include "support/plain_array.hpp"

namespace slabio::test {
namespace {

constexpr auto bad = ErrorCode::invalid_argument;

template <class T>
concept CanBeDefined = requires(Schema schema) {
    schema.variable<T>("v");
};

// Trap: strings of varying length cannot be written in parallel. They are refused where they are defined.
static_assert(CanBeDefined<char> && !CanBeDefined<std::string> && !CanBeDefined<const char*>);
static_assert(type_of<long long> == Type::int64 && type_of<unsigned char> == Type::uint8);

TEST(Shape, TakesAnyIntegersAndChecksThem) {
    const Shape shape{1, 2U, std::size_t{3}, short{4}};
    EXPECT_EQ(shape.cells(), 24);
    EXPECT_TRUE(throws(bad, {"negative", "-1"}, [] { return Shape{3, -1}; }));
    EXPECT_TRUE(throws(bad, {"at most 8"}, [] { return Shape{1, 1, 1, 1, 1, 1, 1, 1, 1}; }));
    EXPECT_TRUE(throws(bad, {"overflows"}, [] { return Shape{SIZE_MAX, 2}.cells(); }));
}

TEST(Schema, BadDefinitionsAreNamedAndChangeNothing) {
    Schema schema;
    const auto n = schema.dimension("n", 4);
    const auto huge = schema.dimension("huge", 1UL << 40U);
    const auto inner = schema.dimension("group/m", 2);
    schema.variable<float>("v", {n});
    EXPECT_TRUE(throws(bad, {"\"n\"", "in use"}, [&] { schema.dimension("n", 4); }));
    EXPECT_TRUE(throws(bad, {"negative"}, [&] { schema.dimension("m", -4); }));
    EXPECT_TRUE(throws(bad, {"\"v\"", "in use"}, [&] { schema.variable<int>("v"); }));
    EXPECT_TRUE(throws(bad, {"\"v\"", "in use"}, [&] { schema.variable<int>("v/child"); }));
    EXPECT_TRUE(throws(bad, {"no valid"}, [&] { schema.variable<int>(""); }));
    EXPECT_TRUE(throws(bad, {"reserved"}, [&] { schema.variable<int>("_slabio"); }));
    EXPECT_TRUE(throws(bad, {"\"w\"", "overflows"}, [&] { schema.variable<int>("w", {huge, huge}); }));
    EXPECT_TRUE(throws(bad, {"not in this schema"}, [&] { schema.variable<int>("w", {Dimension{"n", 5}}); }));
    EXPECT_TRUE(throws(bad, {"group/m"}, [&] { schema.variable<int>("w", {inner}); }));
    EXPECT_TRUE(throws(bad, {"at most 8"}, [&] { schema.variable<int>("w", std::vector(9, n)); }));
    EXPECT_TRUE(
        throws(bad, {"no matrix"}, [&] { schema.variable<int>("w", {n}, {.triangle = Triangle::lower}); }));
    EXPECT_EQ(schema.variables().size(), 1);
    EXPECT_EQ(schema.groups().size(), 2);
}

TEST(Schema, FillValueTakesTheVariablesType) {
    Schema schema;
    schema.variable<std::complex<float>>("c", {}, {.fill_value = -999});
    schema.attribute(schema.variable<short>("s"), "_FillValue", 3.0);
    EXPECT_EQ(*schema.variables()[0].fill_value(), AttributeValue(-999.0F));
    EXPECT_EQ(*schema.variables()[1].fill_value(), AttributeValue(short{3}));
    EXPECT_TRUE(
        throws(bad, {"300", "uint8"}, [&] { schema.variable<std::uint8_t>("b", {}, {.fill_value = 300}); }));
    EXPECT_TRUE(throws(bad, {"0.5", "int32"}, [&] { schema.variable<int>("b", {}, {.fill_value = 0.5}); }));
    EXPECT_TRUE(
        throws(bad, {"one real number"}, [&] { schema.variable<int>("b", {}, {.fill_value = "x"}); }));
}

TEST(Schema, AttributeGivesBackItsOwnTypeOnly) {
    const AttributeValue numbers{1.5, 2.5};
    EXPECT_EQ(numbers.values<double>(), (std::vector{1.5, 2.5}));
    EXPECT_EQ(AttributeValue(std::string("Ha")).text(), "Ha");
    EXPECT_TRUE(throws(bad, {"float64", "float32"}, [&] { return numbers.values<float>(); }));
}

TEST(Schema, DifferenceInALongValueIsShownWhereItIs) {
    Schema a;
    Schema b;
    a.attribute("history", std::string(500, 'x') + "one");
    b.attribute("history", std::string(500, 'x') + "two");
    const std::string text = detail::first_difference(detail::stored_facts(detail::parts_of(a)), "here",
                                                      detail::stored_facts(detail::parts_of(b)), "there")
                                 .value();
    EXPECT_NE(text.find("xone\" here"), std::string::npos) << text;
    EXPECT_LT(text.size(), 200);
}

TEST(Schema, HasOneUnlimitedDimensionWhichComesFirst) {
    Schema schema;
    const auto time = schema.unlimited_dimension("time");
    const auto x = schema.dimension("x", 4);
    const auto refused = [](std::string_view why, const std::function<void()>& call) {
        return throws(ErrorCode::invalid_argument, {why}, call);
    };
    EXPECT_TRUE(refused("\"time\" is already", [&] { schema.unlimited_dimension("other"); }));
    EXPECT_TRUE(refused("must come first", [&] { schema.variable<int>("v", {x, time}); }));
    EXPECT_TRUE(refused("no triangle", [&] {
        schema.variable<int>("v", {time, x}, {.triangle = Triangle::lower});
    }));
    const auto v = schema.variable<int>("v", {time, x});
    EXPECT_TRUE(refused("overflows", [&] { schema.set_steps("time", std::size_t{1} << 62U); }));
    schema.set_steps("time", 7);
    EXPECT_EQ(schema.variables()[schema.index_of(v)].shape, Shape(7, 4));
    EXPECT_EQ(schema.dimensions().size(), 2);
}

TEST(Schema, AnAttributeAmongManyIsReplacedInItsPlace) {
    Schema original;
    const auto v = original.variable<int>("v");
    for (int number = 0; number < 100; ++number) {
        original.attribute(fmt::format("a{}", number), number);
        original.attribute(v, fmt::format("a{}", 99 - number), number);
    }
    Schema schema = original;
    for (int number = 0; number < 100; ++number) {
        schema.attribute(fmt::format("a{}", number), -number);
        schema.attribute(v, fmt::format("a{}", 99 - number), -number);
    }
    for (const auto& attributes : {schema.groups()[0].attributes, schema.variables()[0].attributes}) {
        ASSERT_EQ(attributes.size(), 100);
        for (std::size_t place = 0; place < 100; ++place) {
            EXPECT_EQ(attributes[place].value, AttributeValue(-static_cast<int>(place)));
        }
    }
}

}  // namespace
}  // namespace slabio::test
