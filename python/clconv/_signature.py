"""The arrays that a problem takes, and the problem that fits some arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Role
from ._forms import Form
from ._options import AnyArray

STRIDED = (Role.x, Role.w, Role.y, Role.residual)
ZERO_POINTS = {Role.x_zero: "x_zero_point", Role.w_zero: "w_zero_point", Role.y_zero: "y_zero_point"}
POSITIONAL = {Role.y: ("x", "w", "bias"), Role.x: ("w", "dy", "bias"), Role.w: ("x", "dy")}  # by the pass's result


@dataclass(frozen=True)
class Signature:
    problem: _core.Problem
    forms: Mapping[Role, Form]
    written: tuple[Role, ...]  # the result, and the gradient of the bias if there is one

    @staticmethod
    def of(words: str) -> "Signature":
        problem = _core.Problem(words)
        tensors = {role: info for role in Role if (info := problem.tensor(role)).used}
        forms = {role: Form(info.type, tuple(info.sizes), tuple(info.strides)) for role, info in tensors.items()}
        return Signature(problem, forms, tuple(role for role, info in tensors.items() if info.written))

    @cached_property
    def words(self) -> str:
        return self.problem.text

    @cached_property
    def roles(self) -> dict[str, Role]:
        """By the keyword that gives each array."""
        names = {role: role.name for role in Role} | ZERO_POINTS | {Role.y: "dy"}
        if "residual=post" in self.words.split():
            names[Role.residual] = "post_residual"
        operands = {names[role]: role for role in self.forms if role not in self.written}
        return operands | {"out": self.written[0]}

    @property
    def positional(self) -> list[str]:
        return [name for name in POSITIONAL[self.written[0]] if name in self.roles]

    def without(self, role: Role) -> "Signature":
        return replace(self, forms={other: form for other, form in self.forms.items() if other != role})

    def check(self, role: Role, given: Form) -> None:
        if role in ZERO_POINTS and given.type != self.forms[role].type:
            raise TypeError(f"{ZERO_POINTS[role]} is {given.dtype}, but on the device must be {self.forms[role].dtype}")
        self.forms[role].check(role.name, given, f" in the layer {self.words}")

    def placed(self, role: Role, array: AnyArray, upload: Callable[[NDArray[Any], Form], AnyArray]) -> AnyArray:
        """The array on the device. A NumPy array may be in any order, since it is copied anyway."""
        given, form = Form.of(array), self.forms[role]
        self.check(role, given)
        if isinstance(array, np.ndarray):
            return upload(array, form)
        if not given.steps_like(form.strides):
            raise ValueError(
                f"{role.name} has the strides {given.strides}, in elements, but the plan is for {form.strides}"
            )
        return array

    def fitted(self, role: Role, given: Form) -> "Signature":
        """With an array's strides, unless the layout implies them."""
        self.check(role, given)
        if given.steps_like(self.forms[role].strides):
            return self
        if role not in STRIDED or min(given.strides) < 0:
            raise ValueError(f"{role.name} cannot have the strides {given.strides}: make a contiguous copy")
        return Signature.of(f"{self.words} {role.name}_strides={','.join(map(str, given.strides))}")


class Request(NamedTuple):
    """All that a plan depends on."""

    words: str
    given: tuple[tuple[Role, Form], ...]
    kernel: str
    shifts: tuple[int, ...]

    @property
    def plan_options(self) -> _core.PlanOptions:
        return _core.PlanOptions(self.kernel, self.shifts)

    def signature(self) -> Signature:
        signature = Signature.of(self.words)
        # In the order of the roles, the residual comes after the result, whose strides are its default.
        for role, form in sorted(self.given, key=lambda given: given[0].value):
            signature = signature.fitted(role, form)
        return signature
