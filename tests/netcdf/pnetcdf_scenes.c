// Short PnetCDF programs for two ranks, which know nothing of slabio. Rank 0 prints what each finds.
//
//     pnetcdf_scenes SCENE FILE
#include <pnetcdf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { columns = 1 << 20, fixed = 0, series = 1 };

static int rank;
static int file;
static const char* path;
static int values[columns];

static void check(int status) {
    if (status != NC_NOERR) {
        printf("failed: %s\n", ncmpi_strerror(status));
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
}

static void tell(const char* what, long long number) {
    if (rank == 0) {
        printf("%s %lld\n", what, number);
        (void)fflush(stdout);
    }
}

/// int fixed(x), and int series(time, x).
static void create(int fill_mode) {
    int dimensions[2];
    int id = 0;
    check(ncmpi_create(MPI_COMM_WORLD, path, NC_64BIT_OFFSET, MPI_INFO_NULL, &file));
    check(ncmpi_set_fill(file, fill_mode, NULL));
    check(ncmpi_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]));
    check(ncmpi_def_dim(file, "x", columns, &dimensions[1]));
    check(ncmpi_def_var(file, "fixed", NC_INT, 1, &dimensions[1], &id));
    check(ncmpi_def_var(file, "series", NC_INT, 2, dimensions, &id));
    check(ncmpi_enddef(file));
}

static void open_again(void) {
    check(ncmpi_open(MPI_COMM_WORLD, path, NC_WRITE, MPI_INFO_NULL, &file));
}

static const int* all(int value) {
    for (int i = 0; i < columns; ++i) {
        values[i] = value;
    }
    return values;
}

/// Each rank puts half of it.
static void put_record(MPI_Offset record) {
    check(ncmpi_put_vara_int_all(file, series, (MPI_Offset[]){record, rank * columns / 2},
                                 (MPI_Offset[]){1, columns / 2}, all(10 * (int)record + rank + 1)));
}

static int get(int variable, MPI_Offset record, MPI_Offset column) {
    int value = -1;
    const MPI_Offset cell[] = {record, column};
    check(ncmpi_get_var1_int_all(file, variable, variable == series ? cell : cell + 1, &value));
    return value;
}

static void tell_records(void) {
    MPI_Offset records = 0;
    check(ncmpi_inq_dimlen(file, 0, &records));
    tell("records", records);
}

static void put_one(MPI_Offset column, int value) {
    check(ncmpi_put_var1_int_all(file, fixed, (MPI_Offset[]){column + rank}, &value));
}

static void holes_in(int fill_mode) {
    create(fill_mode);
    put_one(0, 5);
    put_record(1);
    tell("hole", get(fixed, 0, 7));
    tell("hole in a record", get(series, 0, 7));
    check(ncmpi_close(file));
    open_again();
    put_one(900000, 6);
    put_one(900004, 6);
    tell("hole", get(fixed, 0, 900003));
    tell("value", get(fixed, 0, 1));
}

static void holes(void) {
    holes_in(NC_NOFILL);
}

static void filled_holes(void) {
    holes_in(NC_FILL);
}

/// More than are held in memory.
static void independent_records(void) {
    create(NC_NOFILL);
    check(ncmpi_begin_indep_data(file));
    for (MPI_Offset record = rank; record < 12 + rank; record += 2) {
        check(ncmpi_put_vara_int(file, series, (MPI_Offset[]){record, 0}, (MPI_Offset[]){1, columns},
                                 all((int)record + 1)));
    }
    tell_records();
    check(ncmpi_get_vars_int(file, series, (MPI_Offset[]){rank, 5}, (MPI_Offset[]){6, 1},
                             (MPI_Offset[]){2, 1}, values));
    tell("own", values[0] + 100 * values[5]);
    check(ncmpi_end_indep_data(file));
    tell_records();
    tell("last", get(series, 11, columns - 1));
}

/// The ranks' boxes overlap, and so do those of one list. One box has two records.
static void overlapping_lists(void) {
    MPI_Offset boxes[][2] = {{0, 3LL * rank}, {2, 4}, {1, 1}, {1, 9}};
    create(NC_NOFILL);
    put_record(1);
    check(ncmpi_put_varn_int_all(file, series, 2, (MPI_Offset*[]){boxes[0], boxes[2]},
                                 (MPI_Offset*[]){boxes[1], boxes[3]}, all(8)));
    tell("values", get(series, 0, 6) + 10 * get(series, 1, 9) + 100 * get(series, 1, 10));
}

static void different_variables(void) {
    int id = 0;
    create(NC_NOFILL);
    check(ncmpi_redef(file));
    check(ncmpi_def_var(file, "other", NC_INT, 0, NULL, &id));
    check(ncmpi_enddef(file));
    check(ncmpi_put_var_int_all(file, rank == 0 ? fixed : id, all(3 + rank)));
    tell("values", get(fixed, 0, 9) + 10 * get(id, 0, 0));
}

static void offsets(void) {
    MPI_Offset offset = 0;
    unsigned char bytes[4] = {0};
    create(NC_NOFILL);
    put_record(0);
    check(ncmpi_inq_varoffset(file, series, &offset));
    check(ncmpi_sync(file));
    FILE* const raw = fopen(path, "rb");
    check(raw != NULL && fseek(raw, (long)offset, SEEK_SET) == 0 && fread(bytes, 4, 1, raw) == 1 &&
                  fclose(raw) == 0
              ? 0
              : NC_EREAD);
    tell("value", bytes[3]);
}

static void second_handle(void) {
    create(NC_NOFILL);
    put_record(0);
    const int first = file;
    check(ncmpi_open(MPI_COMM_WORLD, path, NC_NOWRITE, MPI_INFO_NULL, &file));
    tell("value", get(series, 0, columns - 1));
    check(ncmpi_close(first));
}

/// It gives up a file with a lower ncid before this one goes to stock.
static void requests_across_a_hand_over(void) {
    int other = 0;
    int ids[3];
    int found = 0;
    check(ncmpi_create(MPI_COMM_WORLD, "other.nc", 0, MPI_INFO_NULL, &other));
    create(NC_NOFILL);
    check(ncmpi_abort(other));
    put_record(0);
    check(ncmpi_iput_var1_int(file, fixed, (MPI_Offset[]){9}, values, &ids[0]));
    check(ncmpi_iput_vara_int(file, series, (MPI_Offset[]){2, rank * 5000LL}, (MPI_Offset[]){1, 5000}, all(7),
                              &ids[1]));
    check(ncmpi_iget_var1_int(file, series, (MPI_Offset[]){0, columns - 1}, &found, &ids[2]));
    check(ncmpi_cancel(file, 1, ids, NULL));
    check(ncmpi_rename_var(file, fixed, "flat"));
    check(ncmpi_wait_all(file, 3, ids, (int[3]){0}));
    tell("values", found + 10 * get(series, 2, 9999) + 100 * get(series, 1, 2) + values[0] * 1000);
}

static void pending_at_close(void) {
    create(NC_NOFILL);
    check(ncmpi_iput_var_int(file, fixed, values, NULL));
}

static void get_after_barrier(void) {
    create(NC_NOFILL);
    check(ncmpi_begin_indep_data(file));
    check(rank == 1 ? ncmpi_put_var1_int(file, fixed, (MPI_Offset[]){4}, all(5)) : NC_NOERR);
    MPI_Barrier(MPI_COMM_WORLD);
    check(ncmpi_get_var1_int(file, fixed, (MPI_Offset[]){4}, values));
    tell("value", values[0]);
    tell("end", ncmpi_end_indep_data(file));
}

static void overwrite_after_barrier(void) {
    create(NC_NOFILL);
    check(ncmpi_begin_indep_data(file));
    for (int turn = 0; turn < 2; ++turn) {
        check(rank == turn ? ncmpi_put_var1_int(file, series, (MPI_Offset[]){0, 4}, all(turn)) : NC_NOERR);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/// The third record is added in independent mode, and only half written.
static void killed(void) {
    create(NC_FILL);
    put_record(0);
    put_record(1);
    check(ncmpi_begin_indep_data(file));
    check(rank == 1 ? ncmpi_put_vara_int(file, series, (MPI_Offset[]){2, 0}, (MPI_Offset[]){1, 9}, all(33))
                    : NC_NOERR);
    check(ncmpi_sync(file));
    check(ncmpi_end_indep_data(file));
    put_record(3);
    (void)raise(SIGKILL);
}

static void go_on(void) {
    open_again();
    put_record(3);
    tell_records();
    tell("value", get(series, 2, 8));
    tell("hole", get(fixed, 0, 8));
}

static void tell_counts(void) {
    int count = -1;
    check(ncmpi_inq_num_rec_vars(file, &count));
    tell("with records", count);
    check(ncmpi_inq_num_fix_vars(file, &count));
    tell("fixed", count);
}

static void counts_of_variables(void) {
    int id = 0;
    create(NC_NOFILL);
    tell_counts();
    check(ncmpi_redef(file));
    check(ncmpi_rename_var(file, fixed, "other"));
    check(ncmpi_def_var(file, "scalar", NC_INT, 0, NULL, &id));
    tell_counts();
}

int main(int argc, char** argv) {
#define SCENE(name) \
    { #name, name }
    static const struct {
        const char* name;
        void (*play)(void);
    } scenes[] = {SCENE(holes),
                  SCENE(filled_holes),
                  SCENE(independent_records),
                  SCENE(overlapping_lists),
                  SCENE(different_variables),
                  SCENE(offsets),
                  SCENE(second_handle),
                  SCENE(requests_across_a_hand_over),
                  SCENE(pending_at_close),
                  SCENE(get_after_barrier),
                  SCENE(overwrite_after_barrier),
                  SCENE(killed),
                  SCENE(go_on),
                  SCENE(counts_of_variables)};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    path = argv[2];
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; ++i) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
        }
    }
    tell("close", ncmpi_close(file));
    MPI_Finalize();
    return 0;
}
