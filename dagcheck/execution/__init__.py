"""Running tests: in this process, on local cores, or on a Dask cluster."""
