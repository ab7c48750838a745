"""A command line with places for an algorithm's name and parameters."""

from __future__ import annotations

import re
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from activmetal.configuration import Configuration
from activmetal.errors import InputError
from activmetal.text import nearest

SHELLS = {"sh", "ash", "bash", "dash", "fish", "ksh", "zsh"}
PLACE = re.compile(r"\{([^{}]+)\}")
WHOLE_VALUE = re.compile(r"(?:[-+\w.]+=)?\{([\w.]+)\}")


@dataclass(frozen=True)
class Template:
    """Arguments in which {algorithm}, {config} and each parameter's name in braces are filled in.

    Attributes:
        arguments: The program and its arguments.
        named: The parameters of each algorithm that has a name.
        parameters: Every parameter's name. Other text in braces stays as it is.
    """

    arguments: Sequence[str]
    named: Mapping[Any, Configuration]
    parameters: frozenset[str] = frozenset()

    @classmethod
    def checked(
        cls,
        arguments: Sequence[str],
        named: Mapping[Any, Configuration],
        branches: Sequence[Mapping[str, Iterable[Any]]],
    ) -> Template:
        """Refuse a command that cannot work, before every algorithm is blamed for it.

        Each of `branches` gives the choices of some parameters that are active together.
        """
        template = cls(arguments, named, frozenset(name for each in branches for name in each))
        template._check_places(branches)
        template._check_program()
        for place in template._places(_shell_script(arguments)):
            values = [value for each in branches for value in each.get(place, ())]
            if place not in template.parameters:
                values = list(named) if place == "algorithm" else ["{}"]
            if unsafe := [text for text in map(str, values) if shlex.quote(text) != text]:
                raise InputError(
                    f"the shell would read {unsafe[0]!r} as code; pass it as an argument: "
                    f"""sh -c 'train "$1"' sh {{{place}}}"""
                )
        return template

    def fill(self, algorithm: Any) -> list[str]:
        """The arguments for one run. An inactive parameter's are left out, with their option."""
        configuration = self.named.get(algorithm, algorithm)
        values = {"algorithm": algorithm, "config": configuration.to_json(), **configuration}
        filled: list[str] = []
        for index, argument in enumerate(self.arguments):
            places = self._places(argument)
            if (self.parameters - configuration.keys()).isdisjoint(places):
                filled.append(_filled(argument, {place: values[place] for place in places}))
            elif PLACE.fullmatch(argument) and self._follows_option(index):
                filled.pop()
        return filled

    def passes(self, parameter: str) -> bool:
        """Whether the program gets to know this parameter."""
        places = {place for each in self.arguments for place in self._places(each)}
        return parameter in places or "config" in places - self.parameters

    def _places(self, argument: str) -> list[str]:
        known = {"algorithm"} if self.named else set()
        known |= {"config", *self.parameters} if self.parameters else set()
        return [place for place in PLACE.findall(argument) if place in known]

    def _follows_option(self, index: int) -> bool:
        return index > 0 and re.fullmatch(r"--?\w[\w.-]*", self.arguments[index - 1]) is not None

    def _check_places(self, branches: Sequence[Mapping[str, Any]]) -> None:
        optional = {name for name in self.parameters if any(name not in b for b in branches)}
        for index, argument in enumerate(self.arguments):
            places, whole = self._places(argument), WHOLE_VALUE.fullmatch(argument)
            if whole and not places and self.parameters:
                choices = [*sorted(self.parameters), "config"]
                raise InputError(
                    f"there is no parameter {whole[1]!r}; {nearest(whole[1], choices)}"
                )
            removable = whole and ("=" in argument or self._follows_option(index))
            if not removable and (inactive := optional.intersection(places)):
                name = inactive.pop()
                raise InputError(
                    f"{name!r} is not always active, so it must be an option that can be left "
                    f"out; write --{name} {{{name}}}, or pass {{config}}"
                )
        if not any(map(self._places, self.arguments)):
            place = "{algorithm}" if self.named else "{config}"
            raise InputError(
                f"the command lacks {place}, so every run would be the same; "
                f"write, say, -- python train.py {place}"
            )

    def _check_program(self) -> None:
        program = self.arguments[0]
        if shutil.which(program) or (self._places(program) and " " not in program):
            return
        if Path(program).is_file():
            hint = "write ./ or its interpreter before it, and check that it is executable"
        elif " " in program:
            hint = "give the command as separate words, not in one pair of quotes"
        else:
            hint = "check its name and PATH"
        raise InputError(f"cannot run {program!r}; {hint}")


def _filled(argument: str, values: Mapping[str, Any]) -> str:
    """In one pass, so that braces in a value stay text."""
    return PLACE.sub(lambda place: str(values.get(place[1], place[0])), argument)


def _shell_script(arguments: Sequence[str]) -> str:
    """The text that follows a shell's -c, if there is one."""
    shell = wanted = False
    for each in arguments:
        if wanted and not each.startswith("-"):
            return each
        wanted = wanted or (shell and re.fullmatch(r"-[a-z]*c[a-z]*", each) is not None)
        shell = shell or Path(each).name in SHELLS
    return ""
