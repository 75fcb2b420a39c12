"""Run the flow's reading, extraction and embedding on a Dask cluster.

Workers get bytes or text and return records. The meter and the reply cache stay in the flow's process, where workers
ask before each call, so that limits hold for all of them together.
"""

from factloom.errors import FactloomError


class ClusterError(FactloomError):
    """The cluster cannot do the work. It is no fault of a model's, so rules do not take over."""
