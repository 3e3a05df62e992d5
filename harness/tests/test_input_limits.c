/* Huge and damaged input gets a clear refusal, in little memory. */
#include "base/error.h"
#include "base/rng.h"
#include "base/sanitizer.h"
#include "input/readers.h"
#include "input/tensor_file.h"
#include "input/text.h"
#include "tests/support.h"

SCRATCH_SUITE(input_limits);

/* ASan reserves terabytes of address space. */
#if RB_ADDRESS_SANITIZER
#define LIMIT_MEMORY "true"
#else
#define LIMIT_MEMORY "ulimit -v 262144"
#endif

enum { DAMAGED_COPIES = 3000 };

static void expect_limit(const char *setup, const char *arguments, const char *message) {
    const struct outcome outcome =
        expect_exit(2, shell("%s; " LIMIT_MEMORY "; rnnbench cases %s", setup, arguments));
    expect_text(outcome.err, message);
    cr_expect_lt(strlen(outcome.err), 500);
}

Test(input_limits, sweeps) {
    expect_limit(":", "mode=lstm hidden=1..1000000 seq=1..1000000", "the limit is 250000");
    expect_limit(":",
                 "mode=lstm hidden=1..9999 seq=1..9999 batch=1..9999 input=1..9999 proj=1..9999",
                 "too many cases");
    expect_limit("yes mode=gru,lstm hidden=1..999 seq=1 | head -n 999 >f", "f",
                 "f:126: too many cases");
    expect_limit(
        "echo mode=gru hidden=1..9999 seq=1 lengths=$(yes 1 | head -n 99999 | paste -sd:) >f", "f",
        "too many cases");
    expect_limit("n=$(seq -s, 99); echo --l=$n --t=$n --mb=$n sic4 >f", "--benchdnn f",
                 "f:1: too many cases");
}

Test(input_limits, the_largest_sweep_loads) {
    const struct outcome outcome =
        shell(LIMIT_MEMORY "; rnnbench cases --sizes mode=lstm hidden=1..500 seq=1..500 | wc -l");
    cr_expect_str_eq(outcome.out, "250001\n");
}

Test(input_limits, sizes) {
    expect_limit(":", "mode=lstm layers=1025 hidden=1 seq=1", "from 1 to 1024");
    expect_limit(":", "mode=lstm hidden=2147483647 seq=2147483647", "overflow 64 bits");
    expect_exit(0, shell(LIMIT_MEMORY "; rnnbench cases --sizes mode=gru hidden=9 seq=9 "
                                      "batch=2000000000 lengths=ragged"));
}

Test(input_limits, text) {
    expect_limit("head -c 2000000 /dev/zero | tr '\\0' a >f", "f", "f:1: the line is too long");
    expect_limit("cp f f.csv", "f.csv", "f.csv:1: the line is too long");
    expect_limit(":", "--benchdnn f", "f:1: the line is too long");
    expect_limit("head -c 20000 /dev/zero | tr '\\0' , >f.csv", "f.csv", "too many columns");
    expect_limit("(yes a,b | head -n 20000; echo mode,hidden,seq; echo gru,1,1) >f.csv", "f.csv",
                 "no header row");
    expect_limit("truncate -s 1G big.cases", "big.cases", "the limit is 16777216 bytes");
}

Test(input_limits, includes) {
    expect_limit("echo --batch=f >f", "--benchdnn f", "includes nest too deep");
    expect_limit("touch f30; for i in {0..29}; do echo --batch=f$((i+1)){,} >f$i; done",
                 "--benchdnn f0", "too many includes");
}

Test(input_limits, tensor_file_headers) {
    expect_limit("printf '\\377\\377\\377\\377\\377\\377\\377\\377{}' >f.safetensors",
                 "f.safetensors", "its header is longer than the file");
    expect_limit("printf '\\0\\0\\0\\1\\0\\0\\0\\0' >f.safetensors; truncate -s 20M f.safetensors",
                 "f.safetensors", "its header is too large");
    expect_limit("mkfifo pipe.safetensors", "pipe.safetensors", "not a regular file");
}

/* Replaces a few of the first bytes with others from there, and sometimes cuts the end off. */
static GBytes *damaged(const char *bytes, size_t size, struct rb_rng *rng) {
    char *copy = g_memdup2(bytes, size);
    const size_t span = MIN(size, 1024);
    for (size_t edits = 1 + rb_rng_below(rng, 3); edits > 0; edits--)
        copy[rb_rng_below(rng, span)] = bytes[rb_rng_below(rng, span)];
    return g_bytes_new_take(copy, rb_rng_below(rng, 8) == 0 ? 1 + rb_rng_below(rng, size) : size);
}

static bool read_valid_cases(rb_reader *reader, GBytes *bytes, GError **error) {
    if (reader == NULL) {
        g_autoptr(rb_tensor_file) file = rb_tensor_file_parse(bytes, error);
        return file != NULL;
    }
    g_autoptr(rb_collector) collector = rb_collector_new();
    g_autofree char *text =
        rb_text_decode("f", g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
    const bool accepted = text != NULL && reader(collector, "f", text, error);
    for (size_t i = 0; i < collector->cases->len; i++)
        cr_assert(rb_case_validate(&g_array_index(collector->cases, struct rb_case, i), NULL));
    return accepted;
}

Test(input_limits, damaged_files_are_read_or_refused_as_bad_input) {
    const struct {
        rb_reader *reader;
        const char *path;
    } samples[] = {
        {rb_read_case_lines, RB_SOURCE_DIR "/harness/fuzz/seeds/case_lines/keys"},
        {rb_read_csv, RB_SOURCE_DIR "/harness/fuzz/seeds/csv/spreadsheet"},
        {rb_read_benchdnn, RB_SOURCE_DIR "/harness/fuzz/seeds/benchdnn/shapes"},
        {NULL, RB_SOURCE_DIR "/harness/tests/vectors/infer-lstm-bi-l1-i1-h1-t9-n7.safetensors"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *sample = NULL;
        size_t size = 0, refused = 0;
        cr_assert(g_file_get_contents(samples[i].path, &sample, &size, NULL));
        struct rb_rng rng = rb_rng_new(4, i);
        for (int round = 0; round < DAMAGED_COPIES; round++) {
            g_autoptr(GBytes) bytes = damaged(sample, size, &rng);
            g_autoptr(GError) error = NULL;
            const bool accepted = read_valid_cases(samples[i].reader, bytes, &error);
            cr_assert(accepted ? error == NULL : g_error_matches(error, RB_ERROR, RB_ERROR_INPUT));
            refused += !accepted;
        }
        cr_expect(refused > 0 && refused < DAMAGED_COPIES, "%s", samples[i].path);
    }
}
