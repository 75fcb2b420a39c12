"""The parts of `graph_search.py`: the graphs, their questions, and the fit."""
