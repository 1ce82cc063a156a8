// Compiles to a string that cmake/fortran.cmake looks for. Every MPI has a number from -1 to -9.
#include <mpi.h>

const struct {
    char name[17];
    char digit;
    char end;
} slabio_proc_null = {"MPI_PROC_NULL = -", '0' - (MPI_PROC_NULL), 0};
