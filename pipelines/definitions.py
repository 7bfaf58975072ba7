"""The Dagster code location. PINLAG_HOME, PINLAG_CONFIG and PINLAG_OFFLINE set it up."""

from pipelines.defs.build import code_location
from pipelines.defs.resources import Runtime

defs = code_location(Runtime.from_environment())
