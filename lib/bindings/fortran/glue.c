// What Fortran cannot do itself: look into its arrays, turn its communicators into C's, and stop a job.
#include <ISO_Fortran_binding.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <slabio/slabio.h>

/// The twin of `array_layout` in arguments.f90.
typedef struct {
    void* address;
    slabio_type type;
    int dimensions;
    ptrdiff_t lengths[16];
    ptrdiff_t strides[16];
} array_layout;

/// A string's length is its first dimension, but an array of single characters has no such. The caller gives
/// the type and its size, since gfortran's descriptor of a scalar string has neither right.
void slabio_fortran_layout(const CFI_cdesc_t* array, slabio_type type, int64_t element_bytes,
                           array_layout* layout) {
    // For `a%mass` or `z%im` as a pointer argument, gfortran describes all of `a` or `z`.
    const bool is_whole =
        array->type == CFI_type_struct || (array->rank > 0 && (int64_t)array->elem_len != element_bytes);
    *layout = (array_layout){.address = array->base_addr, .type = is_whole ? -1 : type};
    if (type == SLABIO_CHAR && (element_bytes != 1 || array->rank == 0)) {
        layout->lengths[0] = element_bytes;
        layout->strides[layout->dimensions++] = 1;
    }
    for (int d = 0; d < array->rank; ++d) {
        layout->lengths[layout->dimensions] = array->dim[d].extent;
        layout->strides[layout->dimensions++] = array->dim[d].sm;
    }
}

/// Compilers differ in which of these are the same.
static bool has_integers(const CFI_cdesc_t* array) {
    const int types[] = {CFI_type_int32_t, CFI_type_int64_t, CFI_type_int, CFI_type_long, CFI_type_long_long};
    bool found = false;
    for (size_t i = 0; i < sizeof types / sizeof types[0]; ++i) {
        found = found || array->type == types[i];
    }
    return found;
}

/// False unless it is a scalar or a vector of 32- or 64-bit integers.
bool slabio_fortran_integers(const CFI_cdesc_t* array, int64_t* integers) {
    if (array->rank > 1 || !has_integers(array)) {
        return false;
    }
    const ptrdiff_t count = array->rank == 0 ? 1 : array->dim[0].extent;
    for (ptrdiff_t i = 0; i < count; ++i) {
        const void* element = (const char*)array->base_addr + (i == 0 ? 0 : i * array->dim[0].sm);
        integers[i] =
            array->elem_len == sizeof(int32_t) ? *(const int32_t*)element : *(const int64_t*)element;
    }
    return count >= 0;
}

static bool mpi_is_running(void) {
    int initialised = 0;
    int finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    return initialised != 0 && finalised == 0;
}

/// Open MPI aborts if it is asked this too early.
static MPI_Comm comm_of(int64_t comm) {
    return mpi_is_running() ? MPI_Comm_f2c((MPI_Fint)comm) : MPI_COMM_NULL;
}

slabio_status slabio_fortran_writer_open(int64_t comm, const char* path, const slabio_schema* schema,
                                         const slabio_writer_options* options, slabio_writer** writer) {
    return slabio_writer_open(comm_of(comm), path, schema, options, writer);
}

slabio_status slabio_fortran_reader_open(int64_t comm, const char* path, slabio_reader** reader) {
    return slabio_reader_open(comm_of(comm), path, SLABIO_ORDER_FORTRAN, reader);
}

slabio_status slabio_fortran_verify(int64_t comm, const char* path, slabio_verification* result) {
    return slabio_verify(comm_of(comm), path, SLABIO_ORDER_FORTRAN, result);
}

/// `error stop` ends one rank, and not every launcher then ends the others.
void slabio_fortran_stop(const char* message) {
    (void)fprintf(stderr, "slabio: %s\n", message);
    (void)fflush(stderr);
    if (mpi_is_running()) {
        // A launcher drops the output that it has not read when it is told to abort.
        (void)nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    exit(EXIT_FAILURE);
}
