#include "comm/builtin.hpp"

#include "comm/mpi_call.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

// Open MPI's vector code, which takes 16 bytes or more, clips sums of 8 and 16 bits. The rest wrap around.
constexpr std::size_t most_bytes_of_short_sums = is_open_mpi ? 15 : gibibyte;

}  // namespace

MpiOperation mpi_operation(Builtin builtin, Type type) {
    const std::array<MPI_Op, builtin_names.size()> ops{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND,
                                                       MPI_LOR, MPI_BAND, MPI_BOR, MPI_BXOR};
    // MPI_CHAR is for text, and has no operations.
    const std::array<MPI_Datatype, type_names.size()> datatypes{
        MPI_INT8_T,
        MPI_UINT8_T,
        MPI_INT16_T,
        MPI_UINT16_T,
        MPI_INT32_T,
        MPI_UINT32_T,
        MPI_INT64_T,
        MPI_UINT64_T,
        MPI_FLOAT,
        MPI_DOUBLE,
        MPI_C_FLOAT_COMPLEX,
        MPI_C_DOUBLE_COMPLEX,
        std::is_signed_v<char> ? MPI_INT8_T : MPI_UINT8_T};
    const auto number = static_cast<std::size_t>(builtin);
    if (number >= ops.size()) {
        fail(ErrorCode::invalid_argument, "{} is no built-in operation", static_cast<int>(builtin));
    }
    const bool is_floating = type == Type::float32 || type == Type::float64;
    if ((is_complex(type) && builtin > Builtin::product) || (is_floating && builtin > Builtin::max)) {
        fail(ErrorCode::invalid_argument, "the type {} has no operation {}", to_string(type),
             builtin_names.at(number));
    }
    MpiOperation operation{ops.at(number), datatypes.at(static_cast<std::size_t>(type))};
    if (builtin == Builtin::sum && size_of(type) <= 2) {
        operation.most_bytes = most_bytes_of_short_sums;
    }
    return operation;
}

}  // namespace slabio::detail
