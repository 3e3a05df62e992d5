"""What `rnnbench import` runs, as: import_command.py DIR NONLINEARITY MODEL [ARGUMENT...]"""

import signal
import sys
import traceback
from pathlib import Path

from rnnbench_import.findings import BadInput, Findings, say

BAD_INPUT, COULD_NOT_WORK = 2, 5


def read(model: Path, arguments: list[str], nonlinearity: str) -> Findings:
    """Each format needs only its own libraries, so they are imported late."""
    kind = model.suffix.lower()
    if model.is_dir():
        raise BadInput("is a folder; name the model's file")
    if not model.is_file():
        raise BadInput("not a regular file" if model.exists() else "no such file")
    if arguments and kind != ".py":
        raise BadInput("import takes one model at a time")
    if kind in (".pt", ".pth", ".ckpt", ".bin", ".tar", ".safetensors"):
        from rnnbench_import.state_dicts import read_checkpoint

        return read_checkpoint(model, nonlinearity)
    if kind not in (".onnx", ".py"):
        raise BadInput(
            "import reads .onnx files, PyTorch's .pt, .pth, .ckpt, .bin, .tar and "
            ".safetensors files, and .py scripts; convert other models to ONNX"
        )
    if nonlinearity:
        raise BadInput("says its own activations, so leave --nonlinearity out")
    if kind == ".onnx":
        from rnnbench_import.onnx_layers import read_onnx

        return read_onnx(model)
    from rnnbench_import.live import run_script

    return run_script(model, arguments)


def main(out: str, nonlinearity: str, model: str, *arguments: str) -> int:
    folder = Path(out).absolute()  # A script may change the working directory.
    try:
        findings = read(Path(model), list(arguments), nonlinearity)
        from rnnbench_import.files import write_files

        paths = write_files(findings, folder)
        for path, layer in zip(paths, findings.layers, strict=True):
            say(f"{Path(out, path.name)}: {layer.case}", sys.stdout)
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
