"""The table of what Vulkan demands of a GPU for a module.

Numbers are the ends of VUIDs. The tests hold every RuntimeSpirv VUID against this table, and list
those that a module alone does not decide, or that are not judged, each with the reason.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..._vulkan.limits import Demand
from ..._vulkan.requirements import Need
from . import declarations, instructions, memory, modes, sizes
from .context import RuleContext


class Rule(NamedTuple):
    vuids: str
    needs: Callable[[RuleContext], Iterable[Need]] | None = None
    demands: Callable[[RuleContext], Iterable[Demand]] | None = None


RULES = (
    # Where a capability must be declared for a construct, its feature follows from that.
    # 06265 depends on what a device enables, so those who know that ask uses_device_scope.
    Rule("08740 08742 06265 06266 10698 12295 09922", declarations.declared),
    Rule("08737", declarations.undeclared),
    Rule("06328 06329 06330 10756 11161 06332 06333 11162 10980 10757", memory.narrow_storage),
    Rule("06372", memory.initialized_shared_memory),
    Rule("06340 06341", memory.stores_in_graphics),
    Rule("07954 07955", memory.images_without_format),
    Rule("09558", memory.unnumbered_attachments),
    Rule("11806", memory.unsized_uniforms),
    Rule("", memory.descriptor_arrays),
    Rule("10773", instructions.opcodes),
    Rule("06267 06268", instructions.clocks),
    Rule("06278 06279 06284 06285 06286 06288 06337 06338 06339 09581", instructions.atomics),
    Rule("10977 10978 10979", instructions.fused_multiply_add),
    Rule("", instructions.derivatives),
    Rule("10824", instructions.bit_operations),
    Rule("06275 06276 06277 09566", instructions.subgroup_operands),
    Rule("06342 06343", instructions.quad_stages, instructions.subgroup_stages),
    Rule("10164 08985", instructions.matrix_scopes, instructions.matrix_stages),
    Rule(
        "10213 06376 06377 06435 06436",
        instructions.dynamic_texel_offsets,
        instructions.texel_offsets,
    ),
    Rule("06325 10153 10699", modes.stages),
    Rule(
        "06434 06326 06327 06379 06767 06768 06769 06770 06771 06772 06773",
        modes.execution_modes,
        modes.uniform_control_flow_stages,
    ),
    Rule(
        " ".join(f"0{number}" for number in range(6289, 6308)),
        modes.float_controls,
        modes.independent_float_controls,
    ),
    Rule("09559 09560 09561 09562 09563 09564", modes.fast_math),
    Rule("", memory.block_layouts),
    Rule(
        "06429 06430 06431 06432 07291 07292 07293 07294 07295 07296 07297 07298",
        demands=sizes.workgroups,
    ),
    Rule("06530 08754 08755 08758 08759 08760", demands=sizes.shared_memory),
    Rule("", demands=sizes.push_constants),
    Rule("06428", demands=sizes.descriptors),
    Rule("07115 07116", demands=sizes.output_counts),
    Rule("12296", demands=sizes.long_vectors),
    Rule("06272", demands=sizes.locations),
)
