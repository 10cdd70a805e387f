"""The places where an island can live: this process, a helper process, or a Dask worker."""
