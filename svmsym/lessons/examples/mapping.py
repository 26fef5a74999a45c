"""A case that studies a kernel and a proposed feature map."""

from typing import Any

from svmsym.api.kernels import kernel
from svmsym.errors import InputError
from svmsym.kernels.profile import in_coordinates
from svmsym.language.numbers import parse_number
from svmsym.lessons.examples.case import CaseResult, ExampleCase, body
from svmsym.lessons.examples.figures import figures
from svmsym.render.points import numbered, point_text


class KernelCase(ExampleCase, tag="kernel", kw_only=True, frozen=True):
    """The fields are the arguments of `kernel`, and `points` are more points to map."""

    kernel: str
    features: list[str] = []
    at: list[list[Any]] = []
    given: dict[str, Any] = {}
    points: list[list[Any]] = []

    def run(self) -> CaseResult:
        sizes = {len(point) for point in self.points}
        study = kernel(
            self.kernel, given=self.given, features=self.features, at=self.at,
            dimension=min(sizes, default=None),
        )  # fmt: skip
        if len(sizes) > 1:
            raise InputError("the points differ in length")
        blocks, known = body(study), figures(verdict=study.verdict)
        if study.value is not None and study.value.is_number:
            known |= figures(value=study.value)
        if found := study.proposed or study.feature_map:
            known |= figures(dimension=len(found.features), generates=found.holds)
            points = [[parse_number(v, "a coordinate") for v in p] for p in self.points]
            images = [found.at(point) for point in points or study.at]
            if all(entry.is_number for image in images for entry in image):
                known |= figures(images=images)
                shown = (list(map(point_text, column)) for column in (points, images))
                blocks += numbered(dict(zip("xφ", shown, strict=True))) if points else ()
        elif study.series is not None:
            known |= figures(
                generates=study.series.sums_to(in_coordinates(study.kernel.profile, 1))
            )
        return CaseResult(blocks, known)
