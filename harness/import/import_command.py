"""What `rnnbench import` runs, as: import_command.py DIR NONLINEARITY MODEL [ARGUMENT...]

The arguments are a script's own. For any other model they are case keys, spelt as in an id.
"""

import importlib
import signal
import sys
import traceback
from pathlib import Path

from rnnbench_import.messages import BadInput, reading, say

BAD_INPUT, COULD_NOT_WORK = 2, 5
# A format's name, the module that reads it, and its suffixes. Each needs only its own libraries,
# so a module is imported when a model asks for it.
FORMATS = (
    ("ONNX", "onnx_layers", ".onnx"),
    ("a checkpoint", "checkpoints", ".pt .pth .ckpt .bin .tar .jit .ptl .torchscript .safetensors"),
    ("Keras", "keras_files", ".keras .h5 .hdf5"),
    ("TFLite", "tflite_layers", ".tflite"),
    ("NumPy arrays", "npz_files", ".npz"),
    ("JSON", "json_files", ".json .nam .aidax"),
)


def format_of(model: Path) -> tuple[str, str]:
    with model.open("rb") as file:
        if file.read(24) == b"version https://git-lfs.":
            raise BadInput("is only a Git LFS pointer; 'git lfs pull' fetches the model")
    for name, module, suffixes in FORMATS:
        if model.suffix.lower() in suffixes.split():
            return name, module
    known = " ".join(suffixes for _, _, suffixes in FORMATS)
    raise BadInput(f"import reads .py scripts and these: {known}; convert other models to ONNX")


def import_model(model: Path, arguments: list[str], nonlinearity: str, out: Path) -> None:
    from rnnbench_import.files import write_files
    from rnnbench_import.findings import Findings

    folder = out.absolute()  # A script may change the working directory.
    if model.is_dir():
        raise BadInput("is a folder; name the model's file")
    if not model.is_file():
        raise BadInput("not a regular file" if model.exists() else "no such file")
    if model.suffix == ".py":
        from rnnbench_import.live import run_script

        if nonlinearity:
            raise BadInput("says its own activations, so leave --nonlinearity out")
        findings = run_script(model, arguments)
    else:
        name, module = format_of(model)
        reader = importlib.import_module(f"rnnbench_import.{module}")
        findings = Findings(dict(word.split("=") for word in arguments), nonlinearity)
        with reading(name):
            reader.read(model, findings)
    for path, layer in zip(write_files(findings, folder), findings.layers, strict=True):
        say(f"{out / path.name}: {layer.case}", sys.stdout)


def main(out: str, nonlinearity: str, model: str, *arguments: str) -> int:
    try:
        import_model(Path(model), list(arguments), nonlinearity, Path(out))
        return 0
    except BadInput as error:
        say(f"rnnbench: {model}: {error}")
        return BAD_INPUT
    except ImportError as error:
        say(
            f"rnnbench: {sys.executable}: {error}; install it there, or name another "
            "interpreter in RNNBENCH_PYTHON"
        )
    except OSError as error:
        say(f"rnnbench: {error}")
    except Exception:
        # Python's own exit code, 1, would say that a kernel was wrong.
        traceback.print_exc()
    return COULD_NOT_WORK


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main(*sys.argv[1:]))
