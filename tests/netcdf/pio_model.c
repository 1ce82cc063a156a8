// A model that writes through ParallelIO, on a scattered map, and knows nothing of slabio. It goes
// on in its file as after a restart, and prints the sum of what it reads back.
//
//     pio_model box|subset IO_TASKS HOLES
#include <pio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { levels = 5, columns = 601, cells = levels * columns };

static void check(int status) {
    if (status != PIO_NOERR) {
        printf("failed: %d\n", status);
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
}

static void write_record(int file, int map, int record, int count, const PIO_Offset* indices) {
    static double values[cells];
    double fill = PIO_FILL_DOUBLE;
    for (int variable = 0; variable < 2; ++variable) {
        for (int i = 0; i < count; ++i) {
            values[i] = (double)indices[i] / 4 + 1000 * record + variable;
        }
        check(PIOc_setframe(file, variable, record));
        check(PIOc_write_darray(file, variable, map, count, values, &fill));
    }
    check(PIOc_put_var1_int(file, 2, (PIO_Offset[]){record}, &record));
    check(PIOc_sync(file));
}

int main(int argc, char** argv) {
    static PIO_Offset indices[cells];
    static double values[cells];
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int count = 0;
    for (int i = rank; i < cells - strtol(argv[3], NULL, 10); i += ranks) {
        count += i % 100 == 0 ? 1 : 0;  // an element of a halo
        indices[count++] =
            1 + (i < 1000 ? i * 7 % 1000 : 1000 + (i - 1000) / 2 + i % 2 * ((cells - 999) / 2));
    }
    int rearranger = strcmp(argv[1], "box") == 0 ? PIO_REARR_BOX : PIO_REARR_SUBSET;
    int library = PIO_IOTYPE_PNETCDF;
    int system = 0;
    int map = 0;
    int file = 0;
    int id = 0;
    int dimensions[3];
    check(PIOc_Init_Intracomm(MPI_COMM_WORLD, (int)strtol(argv[2], NULL, 10), 1, 0, rearranger, &system));
    check(PIOc_InitDecomp(system, PIO_DOUBLE, 2, (int[]){levels, columns}, count, indices, &map, &rearranger,
                          NULL, NULL));
    check(PIOc_createfile(system, &file, &library, "model.nc", PIO_CLOBBER | PIO_64BIT_DATA));
    check(PIOc_def_dim(file, "time", PIO_UNLIMITED, &dimensions[0]));
    check(PIOc_def_dim(file, "level", levels, &dimensions[1]));
    check(PIOc_def_dim(file, "column", columns, &dimensions[2]));
    check(PIOc_def_var(file, "heat", PIO_DOUBLE, 3, dimensions, &id));
    check(PIOc_def_var(file, "salt", PIO_DOUBLE, 3, dimensions, &id));
    check(PIOc_def_var(file, "time", PIO_INT, 1, dimensions, &id));
    check(PIOc_put_att_text(file, PIO_GLOBAL, "title", 5, "model"));
    check(PIOc_enddef(file));
    write_record(file, map, 0, count, indices);
    write_record(file, map, 1, count, indices);
    check(PIOc_closefile(file));

    check(PIOc_openfile(system, &file, &library, "model.nc", PIO_WRITE));
    write_record(file, map, 2, count, indices);
    check(PIOc_setframe(file, 1, 1));
    check(PIOc_read_darray(file, 1, map, count, values));
    check(PIOc_closefile(file));
    double sum = 0;
    for (int i = 0; i < count; ++i) {
        sum += indices[i] > 0 ? values[i] - (double)indices[i] / 4 : 1001;
    }
    if (rank == 0) {
        printf("%g\n", sum / count);
    }
    check(PIOc_freedecomp(system, map));
    check(PIOc_free_iosystem(system));
    MPI_Finalize();
    return 0;
}
