"""The command line and the Prefect flow: thin layers over `Index`."""
