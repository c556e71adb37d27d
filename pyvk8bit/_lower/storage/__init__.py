"""Turns the memory that the plan names into words, and makes each access to it legal.

What it emits takes narrow numbers of any width for granted. Widening then removes those that the
target cannot compute with.
"""

from ..._spirv.builder import Builder
from ..._spirv.layout import Layout
from ..plan import Plan
from . import declarations
from .accesses import Accesses
from .packing import Packing
from .paths import AccessPaths
from .pieces import Pieces


def to_words(code: Builder, plan: Plan) -> Pieces:
    pieces = Pieces(code)
    if not plan.worded:
        return pieces
    layout, packing = Layout(code.module, code.constants), Packing(code)
    views = declarations.make_views(code, plan, layout, packing)
    paths = AccessPaths(code, layout, packing, views)
    accesses = Accesses(code, layout, paths, pieces)
    declarations.declare_variables(code, views)
    accesses.rewrite()
    for id in paths.of.keys() - code.module.variables.keys():
        if paths.is_offset(id):
            code.undecorate(id, code.module.decorated(id).keys())
    declarations.retype_addresses(code, views)
    declarations.drop_unused_variable_pointers(code)
    return pieces
