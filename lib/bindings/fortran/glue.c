// What Fortran cannot do with its own arguments: look into them, and make arrays of any type.
#include <ISO_Fortran_binding.h>

#include <slabio/slabio.h>

/// The twin of `array_layout` in descriptors.f90.
typedef struct {
    void* address;
    slabio_type type;
    int dimensions;
    ptrdiff_t lengths[32];
    ptrdiff_t strides[32];
} array_layout;

/// A string's length is its first dimension, but an array of single characters has no such. The caller gives
/// the type and its size, since gfortran's descriptor of a scalar string has neither right.
array_layout slabio_fortran_layout(const CFI_cdesc_t* array, slabio_type type, int64_t element_bytes) {
    array_layout layout = {.address = array->base_addr, .type = type};
#ifdef CFI_type_kind_shift  // gfortran, which describes all of `a` or `z` for a pointer argument `a%mass` or
                            // `z%im`
    if (array->type == CFI_type_struct || (array->rank > 0 && (int64_t)array->elem_len != element_bytes)) {
        layout.type = -1;
    }
#endif
    if (type == SLABIO_CHAR && (element_bytes != 1 || array->rank == 0)) {
        layout.lengths[0] = element_bytes;
        layout.strides[layout.dimensions++] = 1;
    }
    for (int d = 0; d < array->rank; ++d) {
        layout.lengths[layout.dimensions] = array->dim[d].extent;
        layout.strides[layout.dimensions++] = array->dim[d].sm;
    }
    return layout;
}

/// The twin of `element_kind` in descriptors.f90.
typedef struct {
    slabio_type type;  ///< -1 for what is no number of slabio's
    int descriptor_type;
    int64_t bytes;
    bool is_text;
    bool is_logical;
    bool is_derived;
} element_kind;

element_kind slabio_fortran_element(const CFI_cdesc_t* array) {
    // Compilers differ in which of these are the same.
    const int types[][2] = {{CFI_type_int8_t, SLABIO_INT8},
                            {CFI_type_signed_char, SLABIO_INT8},
                            {CFI_type_int16_t, SLABIO_INT16},
                            {CFI_type_short, SLABIO_INT16},
                            {CFI_type_int32_t, SLABIO_INT32},
                            {CFI_type_int, SLABIO_INT32},
                            {CFI_type_int64_t, SLABIO_INT64},
                            {CFI_type_long, sizeof(long) == sizeof(int64_t) ? SLABIO_INT64 : SLABIO_INT32},
                            {CFI_type_long_long, SLABIO_INT64},
                            {CFI_type_float, SLABIO_FLOAT32},
                            {CFI_type_double, SLABIO_FLOAT64},
                            {CFI_type_float_Complex, SLABIO_COMPLEX64},
                            {CFI_type_double_Complex, SLABIO_COMPLEX128}};
    element_kind element = {.type = -1,
                            .descriptor_type = (int)array->type,
                            .bytes = (int64_t)array->elem_len,
                            .is_text = array->type == CFI_type_char,
                            .is_derived = array->type == CFI_type_struct};
    for (size_t i = 0; i < sizeof types / sizeof types[0]; ++i) {
        element.type = array->type == types[i][0] ? types[i][1] : element.type;
    }
    return element;
}

bool slabio_fortran_integers(const CFI_cdesc_t* array, int64_t* integers) {
    if (array->rank > 1) {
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

/// The twin of `own_operation` in operations.f90.
typedef struct {
    void (*subroutine)(const void* left, void* right);
    element_kind element;
} own_operation;

/// A `slabio_combine` that hands its operands to a subroutine as arrays of assumed shape.
void slabio_fortran_combine(const void* left, ptrdiff_t left_stride, void* right, ptrdiff_t right_stride,
                            size_t count, void* context) {
    const own_operation* own = context;
    CFI_CDESC_T(1) operands[2];
    for (int side = 0; side < 2; ++side) {
        CFI_cdesc_t* array = (CFI_cdesc_t*)&operands[side];
        *array = (CFI_cdesc_t){.base_addr = side == 0 ? (void*)left : right,
                               .elem_len = (size_t)own->element.bytes,
                               .version = (int)CFI_VERSION,
                               .rank = 1,
                               .attribute = CFI_attribute_other,
                               .type = (CFI_type_t)own->element.descriptor_type};
        array->dim[0] = (CFI_dim_t){.extent = (CFI_index_t)count,
                                    .sm = (side == 0 ? left_stride : right_stride) * own->element.bytes};
    }
    own->subroutine(&operands[0], &operands[1]);
}
