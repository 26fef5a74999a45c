"""Model files: a zip archive of one JSON header and NumPy arrays. See docs/files.md.

The format outlives the classes that are saved in it: the tests keep files of each version.
"""

import io
import json
import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any, get_args

import numpy as np

from svmsym.arguments import checked
from svmsym.data.encoding import Encoding
from svmsym.errors import InputError, UnsupportedError
from svmsym.files import replacing
from svmsym.models.classes import Rule
from svmsym.models.kernel import NAMED_KERNELS, KernelChoice
from svmsym.models.libsvm_file import is_libsvm_model, libsvm_text, read_libsvm_model
from svmsym.models.model import (
    DecisionFunction,
    TrainedModel,
    model_in,
    read_combination,
    term_name,
)
from svmsym.models.model_arrays import Folder, read_term, require, term_arrays
from svmsym.verify.certificate import Certificate

FORMAT, VERSION, HEADER = "svmsym-model", 2, "model.json"
MAX_BYTES = 2**33
"""The most that a model may take once it is unpacked."""
OF_ANY_WIDTH = ("ordinal", "estimate")
"""The rules whose classes do not tell how many machines there are."""

_DAMAGE = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, RuntimeError, TypeError, ValueError),
    *(OSError, SyntaxError, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


@checked
def save_model(model: object, path: str | Path, format: str = "svmsym") -> None:
    """Write the file whole or not at all, in the format "svmsym" or "libsvm".

    Args:
        model: A `TrainedModel`, a fitted estimator, or what `train`, `tune` or `solve` returned.

    Raises:
        UnsupportedError: The kernel is a function, or LIBSVM's format cannot express the model.
    """
    if format not in ("svmsym", "libsvm"):
        raise InputError(f"a model's format is svmsym or libsvm, not {format!r}")
    trained = model_in(model)
    content = _archive(trained) if format == "svmsym" else libsvm_text(trained).encode()
    with replacing(path, "wb") as stream:
        stream.write(content)


@checked
def load_model(path: str | Path) -> TrainedModel:
    """Read a model file of svmsym's or of LIBSVM's. The format is told from the content."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        if is_libsvm_model(content):
            return read_libsvm_model(content.decode(errors="replace"))
        if not content.startswith(b"PK"):
            raise InputError("this is not a model file of svmsym's or of LIBSVM's")
        return _unpacked(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _archive(model: TrainedModel) -> bytes:
    from importlib.metadata import version

    if model.kernel.given_function:
        raise UnsupportedError("a model file holds no code, so write the kernel as a formula")
    terms = model.decision.terms
    header = {
        "format": FORMAT,
        "version": VERSION,
        "rule": model.rule,
        "classes": model.classes,
        "kernel": {"name": model.kernel.name, "parameters": model.kernel.parameters},
        "terms": len(terms),
        **({"machines": terms[0].machines} if model.rule in OF_ANY_WIDTH else {}),
        "formula": model.decision.formula,
        "encoding": model.encoding.to_json(),
        "names": {"features": model.names[0], "label": model.names[1]},
        "origin": {"program": f"svmsym {version('svmsym')}", **model.origin},
        "certificates": [certificate._asdict() for certificate in model.certificates],
        "breaks_ties": bool(model.breaks_ties),
    }
    members = {HEADER: json.dumps(header, indent=1).encode()}
    arrays = {} if model.sigmoids is None else {"sigmoids": model.sigmoids}
    for place, term in enumerate(terms):
        arrays |= {f"{term_name(place)}/{name}": array for name, array in term_arrays(term)}
    for name, array in arrays.items():
        np.save(stream := io.BytesIO(), np.asarray(array, order="C"), allow_pickle=False)
        members[f"{name}.npy"] = stream.getvalue()
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            # With no date in it, the same model is the same file.
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, compresslevel=1)
    return content.getvalue()


def _unpacked(content: bytes) -> TrainedModel:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if HEADER not in archive.namelist():
                raise InputError(f"this archive is not a model, or is damaged: it has no {HEADER}")
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"the model is past the limit of {MAX_BYTES >> 30} GiB")
            header = json.loads(archive.read(HEADER))
            version = header["version"]
            require(header["format"] == FORMAT and type(version) is int and version > 0, "format")
            if version > VERSION:
                raise InputError(
                    f"the model has format version {version}, and this release reads up to "
                    f"version {VERSION}. Upgrade svmsym"
                )
            return _model(header, archive)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError("the model file is damaged or cut short. Train it again") from error


def _model(header: Any, archive: zipfile.ZipFile) -> TrainedModel:
    rule, classes, formula = header["rule"], tuple(header["classes"]), header["formula"]
    names, origin = (header["names"]["features"], header["names"]["label"]), header["origin"]
    require(rule in get_args(Rule), "rule")
    count = {"estimate": 0, "novelty": 2}.get(rule, max(len(classes), 2))
    require(len(classes) == len(set(classes)) == count, "classes")
    words = (*classes, names[0], names[1] or "", *origin.values())
    require(all(type(word) is str for word in words), "names")
    kernel, encoding = _kernel(header["kernel"]), Encoding.from_json(header["encoding"])
    machines = count if rule in ("largest", "multi-label") else max(math.comb(count, 2), 1)
    if rule in OF_ANY_WIDTH:
        machines = header.get("machines", 1)
        require(type(machines) is int and machines >= max(count - 1, 1), "machines")
    terms = tuple(
        read_term(
            Folder(archive, f"{term_name(place)}/"), kernel, machines, encoding.dimension, origin
        )
        for place in range(header["terms"])
    )
    require(len(terms) == 1 or (terms and formula is not None), "terms")
    if formula is not None:
        read_combination(formula, len(terms))
    top, certificates = Folder(archive, ""), header.get("certificates", ())
    return TrainedModel(
        rule,
        classes,
        kernel,
        DecisionFunction(terms, formula),
        encoding,
        names,
        origin,
        tuple(Certificate(**figures) for figures in certificates),
        top.array("sigmoids", machines, 2) if top.has("sigmoids") else None,
        header.get("breaks_ties") is True,
    )


def _kernel(saved: Any) -> KernelChoice:
    name, parameters = saved["name"], {key: float(v) for key, v in saved["parameters"].items()}
    require(
        type(name) is str
        and set(parameters) == set(NAMED_KERNELS.get(name, parameters))
        and all(map(math.isfinite, parameters.values()))
        and min(parameters.get("gamma", 0), parameters.get("degree", 0)) >= 0,
        "kernel",
    )
    return KernelChoice(name, parameters)
