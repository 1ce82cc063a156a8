#include "interpose/pnetcdf/buffers.hpp"

#include <algorithm>
#include <climits>

namespace slabio::interpose::pnetcdf {
namespace {

struct Element {
    MPI_Datatype datatype;
    Type type;
};

/// In the order of `slabio_element`.
const std::array<Element, slabio_flexible>& elements() {
    static const std::array<Element, slabio_flexible> all{{{MPI_CHAR, Type::character},
                                                           {MPI_SIGNED_CHAR, Type::int8},
                                                           {MPI_UNSIGNED_CHAR, Type::uint8},
                                                           {MPI_SHORT, Type::int16},
                                                           {MPI_UNSIGNED_SHORT, Type::uint16},
                                                           {MPI_INT, Type::int32},
                                                           {MPI_UNSIGNED, Type::uint32},
                                                           {MPI_LONG, type_of<long>},
                                                           {MPI_FLOAT, Type::float32},
                                                           {MPI_DOUBLE, Type::float64},
                                                           {MPI_LONG_LONG, Type::int64},
                                                           {MPI_UNSIGNED_LONG_LONG, Type::uint64}}};
    return all;
}

/// Null if PnetCDF has none for this predefined datatype.
const Element* element_of(MPI_Datatype datatype, Type stored) {
    const std::array<std::pair<MPI_Datatype, slabio_element>, 11> others{
        {{MPI_CHARACTER, slabio_text},
         {MPI_INTEGER1, slabio_schar},
         {MPI_INTEGER2, slabio_short},
         {MPI_INTEGER, slabio_int},
         {MPI_INTEGER4, slabio_int},
         {MPI_INTEGER8, slabio_long},
         {MPI_REAL, slabio_float},
         {MPI_REAL4, slabio_float},
         {MPI_REAL8, slabio_double},
         {MPI_DOUBLE_PRECISION, slabio_double},
         {MPI_UNSIGNED_LONG, slabio_ulonglong}}};
    const bool is_as_stored =
        datatype == MPI_DATATYPE_NULL || (datatype == MPI_BYTE && stored == Type::character);
    const auto* const own = is_as_stored ? std::ranges::find(elements(), stored, &Element::type)
                                         : std::ranges::find(elements(), datatype, &Element::datatype);
    const auto* const other =
        std::ranges::find(others, datatype, &std::pair<MPI_Datatype, slabio_element>::first);
    return own != elements().end() ? own : other != others.end() ? &elements().at(other->second) : nullptr;
}

/// The datatypes that a derived one is made of. A predefined one has none.
std::vector<MPI_Datatype> parts_of(MPI_Datatype datatype) {
    int combiner = MPI_COMBINER_NAMED;
#if MPI_VERSION >= 4
    std::array<MPI_Count, 4> counts{};
    MPI_Type_get_envelope_c(datatype, counts.data(), &counts[1], &counts[2], &counts[3], &combiner);
#else
    std::array<int, 4> counts{};
    MPI_Type_get_envelope(datatype, counts.data(), &counts[1], &counts[3], &combiner);
#endif
    std::vector<int> integers(static_cast<std::size_t>(counts[0]));
    std::vector<MPI_Aint> addresses(static_cast<std::size_t>(counts[1]));
    std::vector<MPI_Datatype> parts(static_cast<std::size_t>(counts[3]));
    if (!parts.empty()) {
#if MPI_VERSION >= 4
        std::vector<MPI_Count> large(static_cast<std::size_t>(counts[2]));
        MPI_Type_get_contents_c(datatype, counts[0], counts[1], counts[2], counts[3], integers.data(),
                                addresses.data(), large.data(), parts.data());
#else
        MPI_Type_get_contents(datatype, counts[0], counts[1], counts[3], integers.data(), addresses.data(),
                              parts.data());
#endif
    }
    return parts;
}

/// Finds the one element that a derived datatype is made of.
int find_element(std::vector<MPI_Datatype> parts, Type stored, const Element*& element) {
    int status = NC_NOERR;
    while (!parts.empty()) {
        MPI_Datatype part = parts.back();
        parts.pop_back();
        if (const std::vector<MPI_Datatype> inner = parts_of(part); !inner.empty()) {
            parts.insert(parts.end(), inner.begin(), inner.end());
            MPI_Type_free(&part);
        } else if (const Element* const own = element_of(part, stored); own == nullptr) {
            status = NC_EUNSPTETYPE;
        } else if (const Element* const before = std::exchange(element, own);
                   before != nullptr && before != own) {
            status = NC_EMULTITYPES;
        }
    }
    return status;
}

std::shared_ptr<MPI_Datatype> committed(MPI_Datatype datatype) {
    MPI_Type_commit(&datatype);
    return {new MPI_Datatype(datatype), [](MPI_Datatype* own) {
                MPI_Type_free(own);
                delete own;  // NOLINT(cppcoreguidelines-owning-memory)
            }};
}

int describe_flexible(const Transfer& transfer, Type stored, std::size_t cells, Buffer& buffer,
                      const Element*& element) {
    const auto given = handle_from<MPI_Datatype>(transfer.datatype);
    const std::vector<MPI_Datatype> parts =
        given != MPI_DATATYPE_NULL ? parts_of(given) : std::vector<MPI_Datatype>();
    element = parts.empty() ? element_of(given, stored) : nullptr;
    const int status =
        parts.empty() && element == nullptr ? NC_EUNSPTETYPE : find_element(parts, stored, element);
    if (given == MPI_DATATYPE_NULL || transfer.items == -1) {
        return parts.empty() && status == NC_NOERR ? NC_NOERR : NC_EINVAL;
    }
    MPI_Count bytes = 0;
    MPI_Type_size_x(given, &bytes);
    if (status != NC_NOERR || std::cmp_not_equal(bytes * transfer.items, cells * size_of(element->type))) {
        return status != NC_NOERR ? status : NC_EIOMISMATCH;
    }
    if (MPI_Datatype copy = MPI_DATATYPE_NULL; !parts.empty()) {
        MPI_Type_dup(given, &copy);
        buffer.datatype = committed(copy);
        buffer.items = transfer.items;
    }
    return NC_NOERR;
}

bool is_in_c_order(const MPI_Offset* imap, const Shape& count) {
    for (std::size_t d = count.size(), step = 1; d-- > 0; step *= count[d]) {
        if (count[d] > 1 && std::cmp_not_equal(imap[d], step)) {
            return false;
        }
    }
    return true;
}

}  // namespace

MPI_Datatype datatype_of(Type type) {
    return element_of(MPI_DATATYPE_NULL, type)->datatype;
}

int Buffer::describe(const Transfer& transfer, Type stored, const Cells& cells, Format format) {
    const Element* own = nullptr;
    if (transfer.element != slabio_flexible) {
        own = &elements().at(transfer.element);
    } else if (const int status = describe_flexible(transfer, stored, cells.size(), *this, own);
               status != NC_NOERR) {
        return status;
    }
    address = transfer.buffer;
    element = own->datatype;
    // The older formats do not say whether bytes have a sign.
    type = format != Format::cdf5 && stored == Type::int8 && own->type == Type::uint8 ? stored : own->type;
    if (transfer.imap != nullptr && !is_in_c_order(transfer.imap, cells.box().count)) {
        imap.assign(transfer.imap, transfer.imap + cells.box().count.size());
    }
    return (type == Type::character) != (stored == Type::character) ? NC_ECHAR
           : !is_dense() && cells.size() > INT_MAX                  ? NC_EINTOVERFLOW
                                                                    : NC_NOERR;
}

// With both, the datatype gives an array of elements, and the map finds each cell's in that.
void Buffer::copy(std::byte* dense, const Cells& cells, bool to_dense, MPI_Comm comm) const {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    const auto count = static_cast<int>(cells.size());
    const auto move = [&](void* scattered, int number, MPI_Datatype layout, void* packed) {
        to_dense ? MPI_Sendrecv(scattered, number, layout, rank, 0, packed, count, element, rank, 0, comm,
                                MPI_STATUS_IGNORE)
                 : MPI_Sendrecv(packed, count, element, rank, 0, scattered, number, layout, rank, 0, comm,
                                MPI_STATUS_IGNORE);
    };
    if (imap.empty()) {
        move(address, static_cast<int>(items), *datatype, dense);
        return;
    }
    std::shared_ptr<MPI_Datatype> map;
    for (std::size_t d = imap.size(); d-- > 0;) {
        MPI_Datatype outer = MPI_DATATYPE_NULL;
        MPI_Type_create_hvector(static_cast<int>(cells.box().count[d]), 1,
                                imap[d] * static_cast<MPI_Aint>(size_of(type)), map ? *map : element, &outer);
        map = committed(outer);
    }
    const Bytes between = datatype ? make_bytes(cells.size() * size_of(type)) : nullptr;
    if (datatype && to_dense) {
        move(address, static_cast<int>(items), *datatype, between.get());
    }
    move(datatype ? between.get() : address, 1, *map, dense);
    if (datatype && !to_dense) {
        move(address, static_cast<int>(items), *datatype, between.get());
    }
}

}  // namespace slabio::interpose::pnetcdf
