"""The Dagster code location. PINLAG_HOME, PINLAG_CONFIG and PINLAG_OFFLINE set it up."""

from pipelines.defs.build import CodeLocation
from pipelines.defs.resources import Runtime

defs = CodeLocation(Runtime.from_environment()).build_defs()
