"""Finds a kernel's fastest correct variant, once. docs/tuning.md says how."""

import functools
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

from . import _core
from ._conversion import asarray
from ._core import Array, InvalidArgument, Kernel, Stream, Template
from ._creation import DeviceLike
from ._fusion import P, R, wrapped

__all__ = ["Trial", "Tuning", "autotune", "tune", "tuned"]

Variant: TypeAlias = dict[str, Any]
"""A value for each parameter: an integer, a bool or text. A dtype comes back as its name."""


# These two are not tuples, so that a later release can add a field.
class Trial(SimpleNamespace):
    """What became of one variant."""

    variant: Variant
    outcome: str
    """`timed`, `slow`, `uncompilable`, `unlaunchable` or `wrong`."""
    seconds: float
    reason: str
    """Why it was skipped."""


class Tuning(SimpleNamespace):
    """The variants that work, fastest first, and then those that were skipped."""

    ranking: list[Trial]
    new_trials: int
    """Made by this call. None were if the result was stored."""

    @property
    def best(self) -> Variant:
        return self.ranking[0].variant


Progress: TypeAlias = Callable[[Trial, int, int], object]


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _variant(texts: Mapping[str, str]) -> Variant:
    flags = {"true": True, "false": False}
    return {
        name: int(text) if text.removeprefix("-").isdecimal() else flags.get(text, text)
        for name, text in texts.items()
    }


def _trial(fields: Any) -> Trial:
    texts, outcome, seconds, reason = fields
    return Trial(variant=_variant(texts), outcome=outcome, seconds=seconds, reason=reason)


def _reporter(progress: Progress | None) -> Callable[[Any, int, int], object]:
    return lambda fields, done, total: progress and progress(_trial(fields), done, total)


def _check_budget(trials: int, seconds: float) -> None:
    if trials < 0 or not 0 <= seconds < 1e9:
        raise InvalidArgument(f"tune: {trials} trials and {seconds} s are no budget; 0 is no limit")


class _Task(NamedTuple):
    """What the extension reads. Its variants are of text."""

    problem: str
    version: str
    trials: int
    seconds: float
    space: list[list[str]]
    default: list[list[str]]
    outputs: Sequence[Array]
    expected: Sequence[Array]
    tolerance: float | None
    allows: Callable[[dict[str, str]], bool]
    specialize: Callable[[dict[str, str]], tuple[object, object]]
    run: Callable[[dict[str, str], Kernel, Stream], None]
    report: Callable[[Any, int, int], object]


def tune(
    template: Template,
    space: Mapping[str, Sequence[object]],
    run: Callable[[Kernel, Variant], object],
    *,
    problem: str,
    outputs: Sequence[Array],
    expected: Sequence[object] = (),
    tolerance: float | None = None,
    arguments: Callable[[Variant], Sequence[object]] = lambda _: (),
    defines: Callable[[Variant], Mapping[str, object]] = lambda _: {},
    allows: Callable[[Variant], bool] = lambda _: True,
    default: Mapping[str, object] | None = None,
    version: str = "",
    trials: int = 0,
    seconds: float = 0,
    progress: Progress | None = None,
) -> Tuning:
    """Tries the variants in `space` that `allows` accepts, unless their ranking is stored.

    `arguments` and `defines` specialize the template for a variant, and `run` launches it.
    `outputs` are the arrays that it writes, which name the device. They are compared with
    `expected`, or else with what the `default` variant gives, and restored. Zero `trials` or
    `seconds` means no limit. `progress` gets each trial, its number and the most there will be.
    """
    _check_budget(trials, seconds)
    if not all(isinstance(each, Array) for each in outputs):
        raise TypeError(
            "tune: the outputs must be kjit arrays; from_dlpack shares another library's"
        )
    if not outputs or len(expected) not in (0, len(outputs)):
        raise InvalidArgument(
            f"tune: there are {len(outputs)} outputs and {len(expected)} expected"
        )

    def run_on(texts: dict[str, str], kernel: Kernel, stream: Stream) -> None:
        with stream:
            run(kernel, _variant(texts))

    task = _Task(
        problem,
        version,
        trials,
        seconds,
        [[name, *map(_text, values)] for name, values in space.items()],
        [[name, _text(value)] for name, value in (default or {}).items()],
        outputs,
        [asarray(each, device=outputs[0].device) for each in expected],
        tolerance,
        lambda texts: bool(allows(_variant(texts))),
        lambda texts: (arguments(_variant(texts)), defines(_variant(texts))),
        run_on,
        _reporter(progress),
    )
    ranking, new_trials = _core._tune(task, template, outputs[0].device)
    return Tuning(ranking=[_trial(fields) for fields in ranking], new_trials=new_trials)


def tuned(template: Template, problem: str, *, device: DeviceLike = None) -> Variant | None:
    """The best variant that is stored, if any. It tunes and compiles nothing."""
    texts = _core._tuned(template, problem, _core._device(device))
    return None if texts is None else _variant(texts)


def autotune(
    *, trials: int = 30, seconds: float = 0, progress: Progress | None = None
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A decorator: the function tunes each product and convolution that has no stored result.

    Later calls use the results, with or without this, in any process.
    """
    _check_budget(trials, seconds)

    def run(function: Callable[..., object], args: Any, kwargs: Any) -> object:
        call = functools.partial(function, *args, **kwargs)
        return _core._with_tuning(call, trials, seconds, _reporter(progress))

    return lambda function: wrapped(function, run)
