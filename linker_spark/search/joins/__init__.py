"""The joins strategy, for a graph that no host can hold.

Pairs are dealt into groups. Each round joins all the groups' frontiers with the edge table (`fetch`).
Each group then searches the part of the graph that it has fetched (`group`), with the same kernel as
the broadcast strategy, and works out what its open pairs need next (`planner`).
"""
