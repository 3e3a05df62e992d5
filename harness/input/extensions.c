/* Matches file extensions, and has advice for formats that are mistaken for cases. */
#include "input/extensions.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *extensions, *advice;
} other_formats[] = {
    {"xlsx xlsm xlsb xls ods numbers", "is a spreadsheet; save the sheet as CSV in UTF-8"},
    {"pt pth ckpt pkl pickle", "is a saved model; make a tensor file of it with export_pytorch.py"},
    {"onnx h5 hdf5 keras pb tflite gguf params bin npy npz mat",
     "is a model or arrays in a format that is not read; give its shapes as key=value words, or "
     "its data as a .safetensors tensor file"},
    {"parquet feather arrow json yaml yml toml xml html pdf doc docx odt rtf",
     "is in a format that is not read; give the shapes as CSV or as lines of key=value words"},
    {"gz bz2 xz zst zip 7z tar tgz", "is an archive; unpack it first"},
    {"jsonl", "looks like a result file; 'rnnbench report' reads those"},
    {"so", "is a library; name a plugin with --impl"},
};

bool rb_has_extension(const char *path, const char *extensions) {
    const char *dot = strrchr(path, '.');
    if (dot == NULL)
        return false;
    g_autofree char *extension = g_ascii_strdown(dot + 1, -1);
    g_auto(GStrv) list = g_strsplit(extensions, " ", -1);
    return g_strv_contains((const char *const *)list, extension);
}

const char *rb_advice_on_other_format(const char *path) {
    for (size_t i = 0; i < G_N_ELEMENTS(other_formats); i++)
        if (rb_has_extension(path, other_formats[i].extensions))
            return other_formats[i].advice;
    return NULL;
}
