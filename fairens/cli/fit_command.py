"""The `fairens fit` line that makes a chosen model."""

from dataclasses import fields

from fairens.cli.spelling import quote, spell
from fairens.experiment.setting import Setting
from fairens.fairness.goal import Bounds, Goal
from fairens.outputs import table_name
from fairens.tables.options import TableSource


def fit_command(source: TableSource, goal: Goal, setting: Setting) -> str:
    aims = {name: value for name, value in setting.params.items() if hasattr(Goal, name)}
    if not aims:  # a method that takes no bound is still judged against the user's
        bounds = {each.name for each in fields(Bounds)}
        aims = {name: value for name, value in goal.stated().items() if name in bounds}
    params = {name: value for name, value in setting.params.items() if name not in aims}
    options = source.options() | {"method": setting.method} | aims
    options |= {"params": params, "out": f"{table_name(source.path)}.fairens"}
    spelled = filter(None, (spell(name, value) for name, value in options.items()))
    return " ".join(["fairens fit", quote(str(source.path)), *spelled])
