// MPI_Pack cannot stop within an item, so a datatype is taken apart into the calls that built it.
#include "pieces/datatype.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "comm/mpi_call.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// One item of a datatype, and how far after it the next one comes.
struct Item {
    Memory memory;
    std::ptrdiff_t extent;

    [[nodiscard]] Memory times(std::size_t count) const { return repeated(memory, count, extent); }
};

/// How a datatype was made.
class Recipe {
public:
    explicit Recipe(MPI_Datatype datatype) {
        std::array<int, 3> counts{};
        combiner = envelope(datatype, counts);
        if (!is_predefined(combiner)) {
            integers.resize(static_cast<std::size_t>(counts[0]));
            addresses.resize(static_cast<std::size_t>(counts[1]));
            datatypes.resize(static_cast<std::size_t>(counts[2]));
            check_mpi(MPI_Type_get_contents(datatype, counts[0], counts[1], counts[2], integers.data(),
                                            addresses.data(), datatypes.data()));
        }
    }

    ~Recipe() {
        for (MPI_Datatype& datatype : datatypes) {
            if (std::array<int, 3> counts{}; !is_predefined(envelope(datatype, counts))) {
                MPI_Type_free(&datatype);
            }
        }
    }

    Recipe(const Recipe&) = delete;
    Recipe& operator=(const Recipe&) = delete;

    static bool is_predefined(int made_by) {
        return made_by == MPI_COMBINER_NAMED || made_by == MPI_COMBINER_F90_REAL ||
               made_by == MPI_COMBINER_F90_COMPLEX || made_by == MPI_COMBINER_F90_INTEGER;
    }

    [[nodiscard]] std::size_t count(std::size_t i) const { return static_cast<std::size_t>(integers.at(i)); }

    int combiner = MPI_COMBINER_NAMED;
    std::vector<int> integers;
    std::vector<MPI_Aint> addresses;
    std::vector<MPI_Datatype> datatypes;

private:
    static int envelope(MPI_Datatype datatype, std::array<int, 3>& counts) {
        int made_by = MPI_COMBINER_NAMED;
        MPI_Type_get_envelope(datatype, counts.data(), &counts[1], &counts[2], &made_by);
        return made_by;
    }
};

/// The standard names a predefined datatype after its constant. Which of them exist differs between MPIs.
bool is_made_of(Type type, const std::string& name, std::size_t size) {
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    if (name == "MPI_BYTE" || name == "MPI_PACKED") {
        return true;
    }
    if (name.starts_with("MPI_2") || (name.ends_with("_INT") && name != "MPI_INT" && !has("LONG_LONG"))) {
        return false;  // the pairs for MPI_MINLOC
    }
    if (has("COMPLEX")) {
        return is_complex(type) && size == size_of(type);
    }
    const bool floating = part_type(type) == Type::float32 || part_type(type) == Type::float64;
    const bool is_unsigned = to_string(type).starts_with('u');
    const bool same_sign = size == 1 || floating || is_unsigned == (has("UNSIGNED") || has("UINT"));
    return size == size_of(part_type(type)) && same_sign &&
           floating == (has("FLOAT") || has("DOUBLE") || has("REAL"));
}

Memory predefined(MPI_Datatype datatype, int combiner, Type type) {
    std::array<char, MPI_MAX_OBJECT_NAME> text{};
    int length = 0;
    int size = 0;
    check_mpi(MPI_Type_get_name(datatype, text.data(), &length));
    check_mpi(MPI_Type_size(datatype, &size));
    std::string name = text.data();
    if (combiner != MPI_COMBINER_NAMED) {
        name = combiner == MPI_COMBINER_F90_REAL ? "a Fortran REAL" : "a Fortran INTEGER";
        name = combiner == MPI_COMBINER_F90_COMPLEX ? "a Fortran COMPLEX" : name;
    }
    if (size > 0 && !is_made_of(type, name, static_cast<std::size_t>(size))) {
        fail(ErrorCode::invalid_argument, "its MPI datatype holds {}, which is not {}", name,
             to_string(type));
    }
    return {0, static_cast<std::size_t>(size)};
}

/// The indexed datatypes and structs: blocks, each with a length, a displacement and an item.
Memory blocks(const Recipe& recipe, const std::vector<Item>& items) {
    const int made_by = recipe.combiner;
    const std::size_t count = recipe.count(0);
    const bool one_length = made_by == MPI_COMBINER_INDEXED_BLOCK || made_by == MPI_COMBINER_HINDEXED_BLOCK;
    const bool in_items = made_by == MPI_COMBINER_INDEXED_BLOCK || made_by == MPI_COMBINER_INDEXED;
    ChainBuilder chain;
    for (std::size_t i = 0; i < count; ++i) {
        const Item& item = items.at(made_by == MPI_COMBINER_STRUCT ? i : 0);
        const std::ptrdiff_t offset = in_items
                                          ? recipe.integers.at(1 + (one_length ? 1 : count) + i) * item.extent
                                          : recipe.addresses.at(i);
        chain.add(shifted(item.times(recipe.count(one_length ? 1 : 1 + i)), offset));
    }
    return chain.finish();
}

/// Builds an array's part from the fastest dimension outwards: `select(d, a slice of the array)`.
template <class Select>
Memory by_dimension(Item item, std::span<const int> sizes, int order, Select select) {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        const std::size_t d = order == MPI_ORDER_C ? sizes.size() - 1 - i : i;
        item = {select(d, item), item.extent * sizes[d]};
    }
    return item.memory;
}

Memory subarray(const Recipe& recipe, const Item& item) {
    const std::size_t n = recipe.count(0);
    return by_dimension(item, std::span(recipe.integers).subspan(1, n), recipe.integers.back(),
                        [&](std::size_t d, const Item& slice) {
                            return shifted(slice.times(recipe.count(1 + n + d)),
                                           recipe.integers[1 + 2 * n + d] * slice.extent);
                        });
}

Memory distributed_array(const Recipe& recipe, const Item& item) {
    const std::size_t n = recipe.count(2);
    const auto select = [&](std::size_t d, const Item& slice) {
        const std::size_t size = recipe.count(3 + d);
        const int distribution = recipe.integers[3 + n + d];
        const std::size_t ranks = recipe.count(3 + 3 * n + d);
        std::size_t place = recipe.count(1);  // The ranks' grid is in C order, whatever the array's.
        for (std::size_t later = d + 1; later < n; ++later) {
            place /= recipe.count(3 + 3 * n + later);
        }
        std::size_t block = distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : divide_up(size, ranks);
        if (distribution != MPI_DISTRIBUTE_NONE &&
            recipe.integers[3 + 2 * n + d] != MPI_DISTRIBUTE_DFLT_DARG) {
            block = recipe.count(3 + 2 * n + d);
        }
        const auto bytes_to = [&](std::size_t index) {
            return static_cast<std::ptrdiff_t>(index) * slice.extent;
        };
        const std::size_t first = std::min(place % ranks * block, size);
        const std::size_t turn = block * ranks;
        const std::size_t turns = (size - first) / turn;
        ChainBuilder chain;
        chain.add(shifted(repeated(slice.times(block), turns, bytes_to(turn)), bytes_to(first)));
        chain.add(
            shifted(slice.times(std::min(block, (size - first) % turn)), bytes_to(first + turns * turn)));
        return chain.finish();
    };
    return by_dimension(item, std::span(recipe.integers).subspan(3, n), recipe.integers.back(), select);
}

Memory derived(const Recipe& recipe, const std::vector<Item>& items) {
    switch (recipe.combiner) {
        case MPI_COMBINER_DUP:
        case MPI_COMBINER_RESIZED:
            return items[0].memory;
        case MPI_COMBINER_CONTIGUOUS:
            return items[0].times(recipe.count(0));
        case MPI_COMBINER_VECTOR:
            return repeated(items[0].times(recipe.count(1)), recipe.count(0),
                            recipe.integers[2] * items[0].extent);
        case MPI_COMBINER_HVECTOR:
            return repeated(items[0].times(recipe.count(1)), recipe.count(0), recipe.addresses[0]);
        case MPI_COMBINER_INDEXED:
        case MPI_COMBINER_HINDEXED:
        case MPI_COMBINER_INDEXED_BLOCK:
        case MPI_COMBINER_HINDEXED_BLOCK:
        case MPI_COMBINER_STRUCT:
            return blocks(recipe, items);
        case MPI_COMBINER_SUBARRAY:
            return subarray(recipe, items[0]);
        case MPI_COMBINER_DARRAY:
            return distributed_array(recipe, items[0]);
        default:
            fail(ErrorCode::unsupported, "its MPI datatype was made by a call that MPI 3.1 does not have");
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the program nested its datatypes
Item item_of(MPI_Datatype datatype, Type type) {
    MPI_Count lower = 0;
    MPI_Count extent = 0;
    check_mpi(MPI_Type_get_extent_x(datatype, &lower, &extent));
    const Recipe recipe(datatype);
    if (Recipe::is_predefined(recipe.combiner)) {
        return {predefined(datatype, recipe.combiner, type), extent};
    }
    std::vector<Item> items;
    for (MPI_Datatype part : recipe.datatypes) {
        items.push_back(item_of(part, type));
    }
    return {derived(recipe, items), extent};
}

}  // namespace

Memory memory_of(MPI_Datatype datatype, std::size_t count, Type type) {
    if (!mpi_is_running()) {
        fail(ErrorCode::usage, "it was made from an MPI datatype while MPI was not running");
    }
    if (datatype == MPI_DATATYPE_NULL) {
        fail(ErrorCode::invalid_argument, "its MPI datatype is MPI_DATATYPE_NULL");
    }
    Memory memory = item_of(datatype, type).times(count);
    if (memory.bytes % size_of(type) != 0) {
        fail(ErrorCode::invalid_argument, "its {} bytes are no whole number of {}", memory.bytes,
             to_string(type));
    }
    return memory;
}

}  // namespace slabio::detail
