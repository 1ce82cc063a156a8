// The C API in C's order. The Fortran tests take it through the other, and through the rest of its calls.
#include <stdio.h>
#include <string.h>

#include <slabio/slabio.h>

static int rank;
static int ranks;
static int failures;
static char path[64];

static void check(bool condition, int line) {
    if (!condition) {
        (void)fprintf(stderr, "FAILED on rank %d, line %d; the last error is: %s\n", rank, line,
                      slabio_last_error());
        ++failures;
    }
}

static bool failed_with(slabio_status status, slabio_status wanted, const char* part) {
    return status == wanted && strstr(slabio_last_error(), part) != NULL;
}

#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == SLABIO_OK)
#define FAILS(call, status, part) CHECK(failed_with(call, status, part))

/// "v" has a row of 4 for each rank, and "field" the same in steps.
static slabio_writer* open_writer(int mode) {
    slabio_schema* schema = NULL;
    slabio_writer* writer = NULL;
    const char* names[] = {"time", "y", "x"};
    const slabio_variable_options options = {.fill_value = {.kind = SLABIO_SIGNED, .integer = -7}};
    OK(slabio_schema_create(SLABIO_ORDER_C, &schema));
    OK(slabio_schema_unlimited_dimension(schema, "time"));
    OK(slabio_schema_dimension(schema, "y", (size_t)ranks));
    OK(slabio_schema_dimension(schema, "x", 4));
    OK(slabio_schema_variable(schema, "v", SLABIO_INT32, 2, names + 1, &options));
    OK(slabio_schema_variable(schema, "field", SLABIO_UINT64, 3, names, NULL));
    OK(slabio_schema_text_attribute(schema, "v", "units", "K"));
    OK(slabio_writer_open(MPI_COMM_WORLD, path, schema, &(slabio_writer_options){.mode = mode}, &writer));
    slabio_schema_free(schema);
    return writer;
}

static slabio_box own_cells(size_t from, size_t count) {
    return (slabio_box){2, {(size_t)rank, from}, {1, count}};
}

static void a_resumed_file_reads_back(void) {
    const slabio_box boxes[] = {own_cells(0, 2), own_cells(2, 2)};
    const int32_t values[] = {10 * rank, 1, 2, 3};
    bool lacking[] = {true, false};
    slabio_close_report report;
    slabio_writer* writer = open_writer(SLABIO_CREATE);
    OK(slabio_writer_put(writer, "v", &boxes[0], SLABIO_INT32, values, 2));
    OK(slabio_writer_close(writer, &report));
    CHECK(!report.complete && report.overlaps == NULL);
    writer = open_writer(SLABIO_RESUME);
    OK(slabio_writer_plan(writer, "v", boxes, 2, lacking));
    CHECK(!lacking[0] && lacking[1]);
    OK(slabio_writer_put(writer, "v", &boxes[1], SLABIO_INT32, values + 2, 2));
    int32_t back[3][4] = {{0}};
    OK(slabio_writer_get(writer, "v", &boxes[0], SLABIO_INT32, back, 2));
    CHECK(back[0][0] == 10 * rank);
    OK(slabio_writer_close(writer, &report));
    CHECK(report.complete);

    slabio_reader* reader = NULL;
    const slabio_schema* schema = NULL;
    slabio_attribute_info* units = NULL;
    slabio_find_result found;
    OK(slabio_reader_open(MPI_COMM_WORLD, path, SLABIO_ORDER_C, &reader));
    OK(slabio_reader_get(reader, "v", NULL, SLABIO_INT32, back, 4 * (size_t)ranks));
    CHECK(memcmp(back[rank], values, sizeof values) == 0);
    OK(slabio_reader_find(
        reader, "v", &(slabio_value_range){.above = {SLABIO_REAL, 2.5, 0}, .below = {SLABIO_SIGNED, 0, 4}},
        &found));
    CHECK(found.count == (size_t)ranks && found.matches[rank].cell[0] == (size_t)rank &&
          found.matches[rank].cell[1] == 3);
    slabio_free(found.matches);
    OK(slabio_reader_schema(reader, &schema));
    OK(slabio_schema_find_attribute(schema, "v", "units", &units));
    slabio_reader_close(reader);
    CHECK(units->type == SLABIO_CHAR && units->count == 1 && strcmp(units->values, "K") == 0);
    slabio_free(units);
    FAILS(slabio_schema_find_attribute(schema, "v", "units", &units), SLABIO_ERROR_USAGE, "the schema");
}

static void views_and_maps_fill_steps(void) {
    uint64_t values[] = {UINT64_MAX, 1, 2, 3, 4, 5};
    slabio_view* parts[2] = {NULL, NULL};
    slabio_view* view = NULL;
    slabio_map* map = NULL;
    slabio_batch* batch = NULL;
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Type_vector(2, 1, 2, MPI_UINT64_T, &every_other);
    OK(slabio_view_datatype(SLABIO_UINT64, values, 1, every_other, &parts[0]));
    MPI_Type_free(&every_other);
    OK(slabio_view_strided(SLABIO_UINT64, values + 5, 1, (size_t[]){3}, (ptrdiff_t[]){-8}, &parts[1]));
    OK(slabio_view_segments(SLABIO_UINT64, parts, 2, &view));  // the most, 2, 5, 4, 3
    const int64_t first = 4 * (int64_t)rank;
    OK(slabio_map_create(SLABIO_ORDER_C, (int64_t[]){first + 3, first, -1, first + 1, first + 2}, 5, &map));
    OK(slabio_batch_create(&batch));
    OK(slabio_batch_add(batch, "nonsense", &(slabio_selection){.map = map}, view));
    OK(slabio_batch_clear(batch));
    OK(slabio_batch_add(batch, "field", &(slabio_selection){.map = map}, view));
    slabio_map_free(map);
    slabio_view_free(view);
    slabio_view_free(parts[0]);
    slabio_view_free(parts[1]);

    size_t step = 9;
    slabio_writer* writer = open_writer(SLABIO_CREATE);
    OK(slabio_writer_next_step(writer, &step));
    CHECK(step == 0);
    OK(slabio_writer_put_all(writer, batch));
    OK(slabio_writer_next_step(writer, NULL));
    const uint64_t zeros[12] = {0};
    if (rank == 0) {
        OK(slabio_writer_put(writer, "field", NULL, SLABIO_UINT64, zeros, 4 * (size_t)ranks));
    }
    OK(slabio_writer_close(writer, NULL));
    slabio_batch_free(batch);

    slabio_reader* reader = NULL;
    slabio_statistics stats;
    uint64_t back[2][4] = {{0}};
    OK(slabio_reader_open(MPI_COMM_WORLD, path, SLABIO_ORDER_C, &reader));
    OK(slabio_reader_get(reader, "field", &(slabio_box){3, {0, (size_t)rank, 0}, {2, 1, 4}}, SLABIO_UINT64,
                         back, 8));
    CHECK(memcmp(back, (uint64_t[]){2, 4, 3, UINT64_MAX, 0, 0, 0, 0}, sizeof back) == 0);
    OK(slabio_reader_stats(reader, "field", &step, &stats));
    CHECK(stats.real.max.kind == SLABIO_UNSIGNED && (uint64_t)stats.real.max.integer == UINT64_MAX);
    OK(slabio_view_contiguous(SLABIO_UINT64, back, 4, &view));
    FAILS(slabio_reader_get_view(reader, "field", &(slabio_selection){.box = own_cells(0, 4)}, view),
          SLABIO_ERROR_INVALID_ARGUMENT, "set its step");
    slabio_view_free(view);
    slabio_reader_close(reader);
}

static void a_reader_follows_a_job_that_writes_in_the_background(void) {
    slabio_schema* schema = NULL;
    slabio_settings* settings = NULL;
    slabio_writer* writer = NULL;
    slabio_reader* reader = NULL;
    OK(slabio_schema_create(SLABIO_ORDER_C, &schema));
    OK(slabio_schema_unlimited_dimension(schema, "time"));
    OK(slabio_schema_variable(schema, "clock", SLABIO_INT32, 1, (const char*[]){"time"}, NULL));
    OK(slabio_settings_create(&settings));
    OK(slabio_settings_set(settings, NULL, "sync.background", "true"));
    OK(slabio_settings_set(settings, NULL, "sync.min_interval", "99.5"));
    OK(slabio_settings_set(settings, NULL, "write.transport", "posix"));
    OK(slabio_writer_open(MPI_COMM_WORLD, path, schema, &(slabio_writer_options){.settings = settings},
                          &writer));
    slabio_settings_free(settings);
    slabio_schema_free(schema);
    for (int32_t step = 0; step < 2; ++step) {
        OK(slabio_writer_next_step(writer, NULL));
        if (rank == 0) {
            OK(slabio_writer_put(writer, "clock", NULL, SLABIO_INT32, &step, 1));
        }
    }
    const slabio_box both = {1, {0}, {2}};
    int32_t clock[] = {-1, -1};
    OK(slabio_reader_open(MPI_COMM_WORLD, path, SLABIO_ORDER_C, &reader));
    OK(slabio_writer_checkpoint(writer));
    FAILS(slabio_reader_get(reader, "clock", &both, SLABIO_INT32, clock, 2), SLABIO_ERROR_INVALID_ARGUMENT,
          "its 0 steps");
    OK(slabio_reader_refresh(reader));
    OK(slabio_reader_get(reader, "clock", &both, SLABIO_INT32, clock, 2));
    CHECK(clock[0] == 0 && clock[1] == 1);
    slabio_reader_close(reader);
    OK(slabio_writer_close(writer, NULL));
}

static void bad_arguments_are_statuses(void) {
    const slabio_status bad = SLABIO_ERROR_INVALID_ARGUMENT;
    const bool last = rank == ranks - 1;
    const int32_t values[4] = {0};
    slabio_box box = own_cells(2, 4);
    slabio_view* view = NULL;
    slabio_writer* writer = open_writer(SLABIO_CREATE);
    FAILS(slabio_writer_put(writer, "v", &box, SLABIO_INT32, values, 4), bad, ", 2:6] lies outside \"v\"");
    box = own_cells(0, 4);
    FAILS(slabio_writer_put(writer, "v", &box, SLABIO_INT32, NULL, 4), bad, "it is null");
    FAILS(slabio_writer_put(writer, "v", &box, 99, values, 4), bad, "99 is no type");
    FAILS(slabio_writer_put(writer, NULL, &box, SLABIO_INT32, values, 4), bad, "`variable` is null");
    FAILS(slabio_writer_put(writer, "w", &box, SLABIO_INT32, values, 4), SLABIO_ERROR_NOT_FOUND, path);
    FAILS(slabio_writer_put(NULL, "v", &box, SLABIO_INT32, values, 4), SLABIO_ERROR_USAGE, "the writer");
    FAILS(slabio_writer_steps(writer, NULL), bad, "`steps` is null");
    OK(slabio_view_contiguous(SLABIO_INT32, values, 4, &view));
    FAILS(slabio_writer_checkpoint((slabio_writer*)view), SLABIO_ERROR_USAGE, "the writer");
    OK(slabio_view_on_device(view, NULL));
    const slabio_status status = slabio_writer_put_view(writer, "v", &(slabio_selection){.box = box}, view);
    CHECK(failed_with(status, SLABIO_ERROR_UNSUPPORTED, "CUDA") ||
          failed_with(status, bad, "is host memory"));
    slabio_view_free(view);
    slabio_view_free(view);

    // One rank's, in a collective call.
    FAILS(slabio_writer_plan(writer, "v", last ? NULL : &box, 1, NULL), bad, "`boxes` is null");
    FAILS(slabio_writer_plan(writer, rank == 0 ? NULL : "v", &box, 1, NULL), bad, "`variable` is null");
    box.dimensions = last ? 9 : 2;
    FAILS(slabio_writer_plan(writer, "v", &box, 1, NULL), bad, "a box has 9 dimensions");
    OK(slabio_writer_put_all(writer, NULL));
    OK(slabio_writer_close(writer, NULL));
    FAILS(slabio_writer_close(writer, NULL), SLABIO_ERROR_USAGE, "closed");
    slabio_reader* reader = NULL;
    FAILS(slabio_reader_open(MPI_COMM_WORLD, last ? NULL : path, SLABIO_ORDER_C, &reader), bad,
          "`path` is null");
    FAILS(slabio_writer_open(MPI_COMM_WORLD, path, NULL, NULL, &writer), SLABIO_ERROR_USAGE, "the schema");
    CHECK(writer == NULL);
}

typedef struct {
    int32_t first;
    int32_t last;
    int32_t count;
} Stretch;

static void join(const void* left, ptrdiff_t left_stride, void* right, ptrdiff_t right_stride, size_t count,
                 void* context) {
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; ++i) {
        const Stretch* before = (const Stretch*)left + i * left_stride;
        Stretch* after = (Stretch*)right + i * right_stride;
        *after = (Stretch){before->first, after->last, before->count + after->count + *(int*)context};
    }
}

static void ranks_combine_their_values(void) {
    int32_t values[4] = {1, 2, 3, rank};
    slabio_view* view = NULL;
    OK(slabio_view_contiguous(SLABIO_INT32, values, 4, &view));
    const slabio_operation greatest = {.builtin = SLABIO_MAX};
    OK(slabio_allreduce(MPI_COMM_WORLD, view, NULL, &greatest));
    CHECK(values[0] == 1 && values[3] == ranks - 1);
    FAILS(slabio_reduce(MPI_COMM_WORLD, rank == 0 ? NULL : view, NULL, NULL, 0), SLABIO_ERROR_USAGE,
          "the view");

    int32_t sums[4] = {0};
    const slabio_box row = {2, {0, 0}, {1, 4}};
    slabio_writer* writer = open_writer(SLABIO_CREATE);
    OK(slabio_writer_put_reduced(writer, "v", &row, view, NULL, NULL));
    OK(slabio_writer_checkpoint(writer));
    OK(slabio_writer_get(writer, "v", &row, SLABIO_INT32, sums, 4));
    CHECK(sums[2] == 3 * ranks);
    OK(slabio_writer_close(writer, NULL));
    slabio_view_free(view);

    int joint = 10;
    Stretch stretches[2] = {{rank, rank, 1}, {-rank, -rank, 0}};
    slabio_operation joining = {.function = join, .context = &joint, .element_bytes = sizeof(Stretch)};
    OK(slabio_view_contiguous(SLABIO_UINT8, stretches, sizeof stretches, &view));
    OK(slabio_reduce(MPI_COMM_WORLD, view, NULL, &joining, 0));
    CHECK(rank > 0 || (stretches[0].first == 0 && stretches[0].count == 11 * ranks - 10));
    CHECK(stretches[1].last == (rank == 0 ? 1 - ranks : -rank));
    joining.function = NULL;
    FAILS(slabio_allreduce(MPI_COMM_WORLD, view, NULL, &joining), SLABIO_ERROR_INVALID_ARGUMENT, "12 bytes");
    slabio_view_free(view);
}

static void a_window_takes_boxes_in_c_order(void) {
    const int next = (rank + 1) % ranks;
    const slabio_shape shape = {2, {2, 3}};
    const slabio_box column = {2, {0, 1}, {2, 1}};
    const double values[2] = {rank, 7};
    slabio_neighbourhood* ring = NULL;
    slabio_neighbour right;
    slabio_window* window = NULL;
    slabio_view* view = NULL;
    void* cells = NULL;
    OK(slabio_neighbourhood_create(MPI_COMM_WORLD, &next, 1, &ring));
    OK(slabio_neighbourhood_of_rank(ring, next, &right));
    FAILS(slabio_window_allocate(ring, SLABIO_ORDER_C, SLABIO_FLOAT64, rank == 0 ? NULL : &shape, &window),
          SLABIO_ERROR_INVALID_ARGUMENT, "`shape` is null");
    OK(slabio_window_allocate(ring, SLABIO_ORDER_C, SLABIO_FLOAT64, &shape, &window));
    slabio_neighbourhood_free(ring);
    OK(slabio_view_contiguous(SLABIO_FLOAT64, values, 2, &view));
    OK(slabio_window_put(window, right, &column, view));
    right.rank = -5;
    FAILS(slabio_window_put(window, right, &column, view), SLABIO_ERROR_INVALID_ARGUMENT, "neighbourhood");
    slabio_view_free(view);
    OK(slabio_window_fence(window));
    OK(slabio_window_data(window, &cells));
    CHECK(cells != NULL && ((double*)cells)[1] == (rank + ranks - 1) % ranks && ((double*)cells)[4] == 7);
    OK(slabio_window_close(window));
}

static void a_file_grows(void) {
    const double values[] = {0.4, 1.6, 2.5, -3};
    const int32_t wanted[] = {0, 2, 2, -3};
    int32_t stored[4] = {0};
    size_t first = 99;
    size_t length = 0;
    slabio_schema* schema = NULL;
    slabio_view* view = NULL;
    slabio_attribute_info* found = NULL;
    slabio_close_report report;
    slabio_writer* writer = open_writer(SLABIO_CREATE);
    OK(slabio_writer_close(writer, NULL));
    writer = open_writer(SLABIO_APPEND);
    OK(slabio_writer_schema(writer, &schema));
    OK(slabio_schema_variable(schema, "late", SLABIO_INT16, 0, NULL,
                              &(slabio_variable_options){.masked = true}));
    OK(slabio_schema_text_attribute(schema, "late", "axis", "z"));
    OK(slabio_schema_attribute_form(schema, "late", "axis", true, true));
    FAILS(slabio_writer_define(writer, rank == 0 ? NULL : schema), SLABIO_ERROR_USAGE, "schema");
    OK(slabio_writer_define(writer, schema));
    slabio_schema_free(schema);
    OK(slabio_writer_text_attribute(writer, "late", "units", "m"));
    FAILS(slabio_writer_attribute(writer, NULL, "n", SLABIO_INT32, rank == 0 ? NULL : wanted, 4),
          SLABIO_ERROR_INVALID_ARGUMENT, "`values` is null");

    OK(slabio_view_contiguous(SLABIO_FLOAT64, values, 4, &view));
    FAILS(slabio_writer_put_view(writer, "v", &(slabio_selection){.box = own_cells(0, 4)}, view),
          SLABIO_ERROR_INVALID_ARGUMENT, "float64");
    OK(slabio_writer_put_view(writer, "v", &(slabio_selection){.box = own_cells(0, 4), .convert = true},
                              view));
    slabio_view_free(view);
    const slabio_box row = own_cells(0, 4);
    OK(slabio_writer_get(writer, "v", &row, SLABIO_INT32, stored, 4));
    CHECK(memcmp(stored, wanted, sizeof wanted) == 0);

    OK(slabio_writer_append(writer, "time", 2, &first));
    OK(slabio_writer_length(writer, "time", &length));
    CHECK(first == 2 * (size_t)rank && length == 2 * (size_t)ranks);
    OK(slabio_writer_schema(writer, &schema));
    OK(slabio_schema_find_attribute(schema, "late", "units", &found));
    CHECK(found != NULL && strcmp(found->values, "m") == 0);
    slabio_free(found);
    slabio_schema_free(schema);
    OK(slabio_writer_close(writer, &report));
    CHECK(!report.complete);
}

static void strings_come_back(void) {
    const char* names[] = {"north", "", "east", "west"};
    const char* dimension = "x";
    const char** list = NULL;
    size_t count = 0;
    slabio_reader* reader = NULL;
    if (strstr(path, "cdf5") != NULL) {
        return;
    }
    slabio_writer* writer = open_writer(SLABIO_CREATE);
    FAILS(slabio_writer_put_strings(writer, "side", &dimension, 1, rank == ranks - 1 ? NULL : names, 4, NULL),
          SLABIO_ERROR_INVALID_ARGUMENT, "is null");
    OK(slabio_writer_put_strings(writer, "side", &dimension, 1, names, 4, NULL));
    OK(slabio_writer_close(writer, NULL));
    OK(slabio_reader_open(MPI_COMM_WORLD, path, SLABIO_ORDER_C, &reader));
    OK(slabio_reader_strings(reader, "side", &list, &count));
    CHECK(count == 4 && strcmp(list[1], "") == 0 && strcmp(list[3], "west") == 0);
    slabio_free((void*)list);
    slabio_reader_close(reader);
}

static void a_step_ends_and_its_holes_read_as_the_fill_value(void) {
    slabio_schema* schema = NULL;
    slabio_writer* writer = NULL;
    const bool can_compress = strstr(path, "cdf") == NULL;
    const slabio_variable_options options = {.fill_value = {.kind = SLABIO_SIGNED, .integer = -7},
                                             .codec = can_compress ? SLABIO_CODEC_DEFLATE : SLABIO_CODEC_NONE,
                                             .level = 3,
                                             .fill = SLABIO_FILL_UNWRITTEN};
    OK(slabio_schema_create(SLABIO_ORDER_C, &schema));
    OK(slabio_schema_unlimited_dimension(schema, "time"));
    OK(slabio_schema_dimension(schema, "x", 4));
    OK(slabio_schema_variable(schema, "v", SLABIO_INT32, 2, (const char*[]){"time", "x"}, &options));
    OK(slabio_writer_open(MPI_COMM_WORLD, path, schema, NULL, &writer));
    slabio_schema_free(schema);
    OK(slabio_writer_next_step(writer, NULL));
    OK(slabio_writer_put(writer, "v", &(slabio_box){1, {(size_t)rank}, {1}}, SLABIO_INT32, &rank, 1));
    OK(slabio_writer_progress(writer));
    OK(slabio_writer_save(writer));
    OK(slabio_writer_end_step(writer));
    OK(slabio_writer_close(writer, NULL));

    slabio_reader* reader = NULL;
    slabio_view* view = NULL;
    double back[4] = {0};
    OK(slabio_reader_open(MPI_COMM_WORLD, path, SLABIO_ORDER_C, &reader));
    OK(slabio_view_contiguous(SLABIO_FLOAT64, back, 4, &view));
    slabio_selection cells = {.box = {2, {0, 0}, {1, 4}}, .convert = true};
    FAILS(slabio_reader_get_view(reader, "v", &cells, view), SLABIO_ERROR_MISSING_DATA, "not written");
    cells.fill_missing = true;
    OK(slabio_reader_get_view(reader, "v", &cells, view));
    CHECK(back[ranks - 1] == ranks - 1 && back[3] == -7);
    slabio_view_free(view);
    slabio_reader_close(reader);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(argc == 2 && ranks <= 3 && strlen(slabio_last_error()) == 0);
    (void)snprintf(path, sizeof path, "file%s",
                   argv[1]);  // NOLINT(clang-analyzer-security.*): glibc has no _s
    a_resumed_file_reads_back();
    views_and_maps_fill_steps();
    a_reader_follows_a_job_that_writes_in_the_background();
    a_step_ends_and_its_holes_read_as_the_fill_value();
    a_file_grows();
    strings_come_back();
    bad_arguments_are_statuses();
    ranks_combine_their_values();
    a_window_takes_boxes_in_c_order();
    MPI_Finalize();
    return failures > 0;
}
